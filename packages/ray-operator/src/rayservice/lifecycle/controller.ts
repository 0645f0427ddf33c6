import { RayCluster, RayService } from '@headway-k8s/api';
import {
  defineController,
  defineValidation,
  isDeleting,
  newErrors,
  Pod,
  settled,
  Service,
} from '@headway-k8s/core';
import type { AdmissionRule, Controller, Decision } from '@headway-k8s/core';
import { JOB_CONTROLS_USE, managedElsewhere, rayServiceKind } from '@headway-k8s/jobs';
import { SERVICE_GAUGES } from '../../common/metrics.js';
import { proxyGrants } from '../../dashboard/route.js';
import { authUses } from '../../raycluster/auxiliary/auth.js';
import { RAY_POD_USES } from '../../raycluster/pods/pod-state.js';
import { gangUses } from '../../scheduling/job-gang.js';
import type { ClusterSettings } from '../../settings/cluster.js';
import type { ServiceSettings } from '../../settings/service.js';
import { serveFacts } from '../serve/facts.js';
import { upgradeTypeOf } from '../spec/options.js';
import { readServiceSpec, serviceMetadataErrors, serviceSpecErrors } from '../spec/validate.js';
import { contextOf, type ServiceContext } from '../state/context.js';
import { TIMED_OUT } from '../state/status.js';
import { gatewayUses } from '../traffic/gateway.js';
import { decideInvalid, invalidityOf } from './invalid.js';
import { decideRunning } from './running.js';
import { serviceControls } from './stalls.js';
import { decideSuspension, finalize, SERVICE_FINALIZER, tearDown } from './teardown.js';

/** Suspension comes before validation and before any upgrade, so that nothing can keep Pods running. */
function decideLive(context: ServiceContext): Decision<RayService> {
  const { service, settings, status } = context;
  const suspension = decideSuspension(context);
  if (suspension) return suspension;
  if (status.ready?.reason === TIMED_OUT) return tearDown(context) ?? { outcome: settled };

  const invalid = invalidityOf(service, settings.cluster);
  const upgradeType = upgradeTypeOf(service.spec, settings.cluster);
  if (invalid || !service.spec || !upgradeType) return decideInvalid(context, invalid ?? settled);
  return decideRunning({ ...context, spec: readServiceSpec(service.spec), upgradeType });
}

export function serviceController(settings: ServiceSettings): Controller {
  return defineController<RayService>({
    kind: RayService,
    uses: [
      { kind: RayCluster, watch: true, verbs: ['create', 'patch', 'delete'] },
      {
        kind: Service,
        watch: true,
        verbs: ['create', 'patch', 'delete'],
        grants: proxyGrants(settings.route, 'update'),
      },
      { kind: Pod, verbs: ['patch'] },
      JOB_CONTROLS_USE,
      ...RAY_POD_USES,
      ...authUses(settings.cluster),
      ...gangUses(settings.cluster),
      ...gatewayUses(settings.cluster),
    ],
    counters: ['numServeEndpoints', 'lastUpdateTime'],
    gauges: settings.cluster.metrics ? SERVICE_GAUGES : [],
    decide(service, view) {
      const elsewhere = managedElsewhere(rayServiceKind, service, { finalizer: SERVICE_FINALIZER });
      if (elsewhere) return { outcome: elsewhere };
      const context = contextOf(service, view, settings);
      if (isDeleting(service)) return finalize(context);
      const decision = decideLive(context);
      return {
        ...decision,
        writes: [...SERVICE_FINALIZER.add(RayService, service), ...(decision.writes ?? [])],
      };
    },
    elaborate: (service) => ({ facts: serveFacts(service) }),
    job: serviceControls,
  });
}

/** The validation only brings forward what the controller would say. */
export function serviceValidation(settings: ClusterSettings): AdmissionRule {
  const errorsOf = (service: RayService) => [
    ...serviceMetadataErrors(service, settings),
    ...serviceSpecErrors(service, settings),
  ];
  return defineValidation<RayService>({
    name: 'vrayservice.kb.io',
    kind: RayService,
    operations: ['CREATE', 'UPDATE'],
    validate: (service, { old }) => newErrors(errorsOf, service, old),
  });
}
