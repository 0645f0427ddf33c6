export interface HttpRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** The path and its query, already encoded. */
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  /** Aborting also ends the response's body. */
  readonly signal: AbortSignal;
}

export interface HttpResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, readonly string[] | undefined>>;
  readonly body: AsyncIterable<string>;
}

/** Carries authenticated requests to one API server. */
export interface Transport {
  readonly server: string;
  send(request: HttpRequest): Promise<HttpResponse>;
  close(): void;
}
