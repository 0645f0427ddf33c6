import { jax } from './jax.js';
import { mpi } from './mpi/mpi.js';
import { mxnet } from './mxnet.js';
import { paddle } from './paddle.js';
import { pytorch } from './pytorch/pytorch.js';
import { tensorflow } from './tensorflow.js';
import { xgboost } from './xgboost.js';

export const FRAMEWORKS = [pytorch, tensorflow, mpi, xgboost, jax, paddle, mxnet];
