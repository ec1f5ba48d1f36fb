// Shows status lines in Pulumi's display. What a dynamic provider prints lands on the stack's row, which a terminal soon
// scrolls out of sight, and is all printed again at the end. So these lines go through the engine's Log call instead.
import type { IEngineClient } from "@pulumi/pulumi/proto/engine_grpc_pb";
import type { ShowStatus } from "../../kube/progress";

async function connect(address: string) {
  const [grpc, { EngineService }, messages] = await Promise.all([
    import("@grpc/grpc-js"),
    import("@pulumi/pulumi/proto/engine_grpc_pb.js"),
    import("@pulumi/pulumi/proto/engine_pb.js"),
  ]);
  // Not Pulumi's own client, which takes credentials only from its own copy of the gRPC library.
  const Client = grpc.makeClientConstructor(EngineService, "Engine");
  const client = new Client(address, grpc.credentials.createInsecure()) as unknown as IEngineClient;
  return { client, messages: messages.default };
}

/** `address` is the engine's. A row is a resource's URN. Lines arrive in order, and one that is lost fails nothing. */
export function engineStatus(address: string): ShowStatus {
  let connection: ReturnType<typeof connect> | undefined;
  let sent: Promise<unknown> = Promise.resolve();
  async function send(line: string, urn = "") {
    const { client, messages } = await (connection ??= connect(address));
    const request = new messages.LogRequest().setSeverity(messages.LogSeverity.INFO).setEphemeral(true);
    await new Promise((resolve) => client.log(request.setMessage(line).setUrn(urn), resolve));
  }
  return (line, row) => {
    sent = sent.then(() => send(line, row)).catch(() => undefined);
  };
}
