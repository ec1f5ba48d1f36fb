// Users' state names this module, as "pulumi-hybrid-k8s/provider", and these exports. Never move or rename them.
export { gate } from "./cluster/provider/gate";
export { ledger } from "./cluster/provider/ledger";
export { member } from "./cluster/provider/member";
export { poolLedger } from "./cluster/provider/pool-ledger";
export { poolReadiness, readiness } from "./cluster/provider/readiness";
