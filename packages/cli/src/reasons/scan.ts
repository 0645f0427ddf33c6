// Finds every reason that the source writes. It goes by syntax and errs towards finding too much,
// so a wait cannot be missed for the way in which it is built.
import type TypeScript from 'typescript';

type Node = TypeScript.Node;

export interface Mention {
  /** A word, or the source of an expression whose values cannot be read off. */
  readonly text: string;
  readonly isComputed: boolean;
  readonly path: string;
  readonly line: number;
}

const NAMES = ['reason', 'refusedAs'];
/** An object with one of these beside its reason is an Event, a condition or an API reply. */
const NOT_OF_A_WAIT = ['type', 'status', 'code'];
/** A call of one of these describes a field named `reason`. */
const SCHEMA_WORD = /^(text|[oO]ptional|Type\.\w+)$/;

/** `ts` is passed in, as the compiler cannot be bundled. `texts` are by path. */
export function mentionsIn(ts: typeof TypeScript, texts: ReadonlyMap<string, string>): Mention[] {
  const nodes: Node[] = [];
  const collect = (node: Node): void => {
    nodes.push(node);
    ts.forEachChild(node, collect);
  };
  for (const [path, text] of texts) {
    collect(ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true));
  }

  const nameOf = (node: Node | undefined) => {
    const { name } = (node ?? {}) as { name?: Node };
    return name && ts.isIdentifier(name) ? name.text : '';
  };
  const constants = nodes.filter(ts.isVariableDeclaration);
  const takers = nodes
    .filter(ts.isParameter)
    .filter((parameter) => NAMES.includes(nameOf(parameter)))
    .map((parameter) => {
      const { parent: taker } = parameter;
      const declaration = ts.isVariableDeclaration(taker.parent) ? taker.parent : taker;
      return { declaration, index: taker.parameters.indexOf(parameter) };
    });

  const packageOf = (node: Node) => node.getSourceFile().fileName.split('/src/')[0];

  /** Whether a name may refer to this declaration. Many files have one of the same name. */
  function refersTo(use: Node, declaration: TypeScript.Declaration): boolean {
    const name = ts.isIdentifier(use) ? use.text : nameOf(use);
    if (name === '' || name !== nameOf(declaration)) return false;
    if (ts.isMethodDeclaration(declaration) || !ts.isIdentifier(use)) {
      const isMethodCall = ts.isMethodDeclaration(declaration) && !ts.isIdentifier(use);
      return isMethodCall && packageOf(use) === packageOf(declaration);
    }
    const scope = ts.findAncestor(declaration, (one) => ts.isBlock(one) || ts.isSourceFile(one));
    if (ts.findAncestor(use, (one) => one === scope)) return true;
    const isExported = (ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Export) !== 0;
    const imports = use.getSourceFile().statements.filter(ts.isImportDeclaration);
    const word = new RegExp(`\\b${name}\\b`);
    return isExported && imports.some((one) => word.test(one.importClause?.getText() ?? ''));
  }

  const argumentsOf = (call: TypeScript.CallExpression): Node[] =>
    takers
      .filter(({ declaration }) => refersTo(call.expression, declaration))
      .flatMap(({ index }) => call.arguments[index] ?? []);

  function reasonsAt(node: Node): Node[] {
    if (ts.isCallExpression(node)) return argumentsOf(node);
    if (ts.isBinaryExpression(node) && node.operatorToken.getText().match(/^(\?\?|\|\|)?=$/)) {
      const { left } = node;
      return NAMES.includes(ts.isIdentifier(left) ? left.text : nameOf(left)) ? [node.right] : [];
    }
    if (!NAMES.includes(nameOf(node))) return [];
    if (ts.isPropertyAssignment(node)) {
      const isOther = node.parent.properties.some((one) => NOT_OF_A_WAIT.includes(nameOf(one)));
      if (isOther && nameOf(node) === 'reason') return [];
    }
    const { initializer } = node as { initializer?: Node };
    return initializer ? [initializer] : [];
  }

  /** Such a reason is found where it is first written. */
  const isHandedOn = (node: Node) =>
    NAMES.includes(ts.isIdentifier(node) ? node.text : nameOf(node));

  /** Someone else's reason becomes ours in `if (other.reason === 'A') wait(other.reason)`. */
  function pickedFor(node: Node): Node[] {
    const testOf = ({ parent }: Node) =>
      ts.isIfStatement(parent)
        ? parent.expression
        : ts.isConditionalExpression(parent) && parent.condition;
    const branch = ts.findAncestor(node, (one) => !ts.isSourceFile(one) && Boolean(testOf(one)));
    const test = branch && testOf(branch);
    const isPicked =
      test &&
      ts.isBinaryExpression(test) &&
      test.operatorToken.getText() === '===' &&
      test.left.getText().replace('?.', '.') === node.getText();
    return isPicked && ts.isStringLiteralLike(test.right) ? [test.right] : [];
  }

  /** The literals that it may come to, and the parts of it that are not plain. */
  function valuesOf(node: Node): Node[] {
    if (ts.isConditionalExpression(node)) return [node.whenTrue, node.whenFalse].flatMap(valuesOf);
    if (ts.isParenthesizedExpression(node) || ts.isAsExpression(node)) {
      return valuesOf(node.expression);
    }
    if (ts.isBinaryExpression(node)) {
      const operator = node.operatorToken.getText();
      if (operator === '&&') return valuesOf(node.right);
      if (operator === '??' || operator === '||') return [node.left, node.right].flatMap(valuesOf);
    }
    if (isHandedOn(node)) return pickedFor(node);
    if (ts.isElementAccessExpression(node)) return valuesOf(node.expression);
    if (ts.isArrayLiteralExpression(node)) return node.elements.flatMap(valuesOf);
    if (ts.isCallExpression(node)) {
      const { expression: callee } = node;
      if (SCHEMA_WORD.test(callee.getText())) return [];
      const isChoice = ts.isPropertyAccessExpression(callee) && nameOf(callee) === 'find';
      return isChoice ? valuesOf(callee.expression) : [node];
    }
    if (ts.isObjectLiteralExpression(node)) {
      return node.properties.flatMap((one) =>
        ts.isPropertyAssignment(one) ? valuesOf(one.initializer) : [one],
      );
    }
    if (!ts.isIdentifier(node)) return [node];
    if (node.text === 'undefined') return [];
    const sources = constants
      .filter((one) => refersTo(node, one))
      .flatMap(({ initializer }) => initializer ?? []);
    return sources.length > 0 ? sources.flatMap(valuesOf) : [node];
  }

  return nodes
    .flatMap(reasonsAt)
    .flatMap(valuesOf)
    .map((node) => {
      const file = node.getSourceFile();
      const isComputed = !ts.isStringLiteralLike(node);
      return {
        text: isComputed ? node.getText().replace(/\s+/g, ' ') : node.text,
        isComputed,
        path: file.fileName,
        line: file.getLineAndCharacterOfPosition(node.getStart()).line + 1,
      };
    })
    .filter(({ text }) => text !== '');
}
