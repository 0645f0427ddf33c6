export { Peer, type PeerOptions } from './peer.js';
export { peerCrds, type PeerName } from './release.js';
