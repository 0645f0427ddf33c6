export { Peer, type PeerOptions } from './peer.js';
export { operatorFor, peerCrds, type PeerName } from './release.js';
