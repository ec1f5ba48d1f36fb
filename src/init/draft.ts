// The cluster file while its blanks are filled. Answers enter it as YAML nodes, so they stay data.
import fs from "node:fs";
import { Document, isNode, isScalar, isSeq, parseDocument, visit } from "yaml";
import { secretFieldsOf } from "../description/accounts/secrets";
import { unresolved } from "../description/file";
import { findSecrets, replaceAt, valueAt } from "../description/file/secret-references";
import type { Platform } from "../platform";
import { checkCluster, platforms } from "../platforms";
import { InvalidInputError, type Path, type Problem, Report } from "../support/problems";
import type { Json, JsonObject, Values } from "../support/values";

/** Text that either version of YAML would read as something else, such as `no` or `1e3`, gets quotes. */
const dialect = { version: "1.1", compat: "core", aliasDuplicateObjects: false } as const;

export const DOCS = "node_modules/pulumi-hybrid-k8s/docs";

const heading = `# yaml-language-server: $schema=node_modules/pulumi-hybrid-k8s/cluster.schema.json
# After an edit, run \`npx hybrid-k8s validate cluster.yaml\`, and then \`pulumi up\`.
# Every field is described in ${DOCS}/reference.md.
`;

/** Never changes: `with` gives a new one, so that an answer can be tried and dropped. */
export class Draft {
  private constructor(
    readonly platform: Platform,
    private readonly document: Document,
  ) {}

  static starter(platform: Platform): Draft {
    return new Draft(platform, parseDocument(fs.readFileSync(platform.starter.file, "utf8"), dialect));
  }

  static imported(platform: Platform, cluster: JsonObject): Draft {
    const document = new Document(
      { name: null, kubernetesVersion: null, [platform.name]: {}, admin: {}, ...cluster },
      dialect,
    );
    document.commentBefore = " Imported from an apimodel. This is a new cluster: no running VM is adopted or changed.";
    return new Draft(platform, document);
  }

  /** Null makes the field a blank. */
  with(path: Path, value: Json): Draft {
    const document = this.document.clone();
    const [blank, node] = [document.getIn(path, true), document.createNode(value)];
    if (isSeq(node)) node.flow = node.items.join().length < 60;
    if (isNode(blank)) node.comment = blank.comment;
    // Left to itself, `setIn` would make a missing block an ordered map of YAML 1.1.
    for (const block of path.map((_, length) => path.slice(0, length)).slice(1)) {
      if (!document.hasIn(block)) document.setIn(block, document.createNode({}));
    }
    document.setIn(path, node);
    return new Draft(this.platform, document);
  }

  has(path: Path): boolean {
    return valueAt(this.description, path) !== undefined;
  }

  get description(): Values {
    return this.#withoutBlanks().toJS() as Values;
  }

  /** The keys of the stack's config that the file names. */
  get secretKeys(): string[] {
    return [...new Set(this.#secrets().flatMap((secret) => ("key" in secret ? [secret.key] : [])))];
  }

  /** What `validate` would say. It gives warnings only when there is no error. */
  check(): { errors: readonly Problem[]; warnings: readonly Problem[] } {
    const secrets = this.#secrets().map(({ path }) => path);
    const description = secrets.reduce<unknown>((rest, path) => replaceAt(rest, path, unresolved), this.description);
    try {
      return { errors: [], warnings: checkCluster(description).warnings };
    } catch (error) {
      if (error instanceof InvalidInputError) return { errors: error.problems, warnings: [] };
      throw error;
    }
  }

  toString(): string {
    return `${heading}\n${this.#withoutBlanks().toString({ lineWidth: 0, flowCollectionPadding: false })}`;
  }

  #secrets() {
    return findSecrets(this.description, secretFieldsOf(platforms), new Report());
  }

  #withoutBlanks(): Document {
    const document = this.document.clone();
    visit(document, { Pair: (_, { value }) => (isScalar(value) && value.value === null ? visit.REMOVE : undefined) });
    return document;
  }
}
