// docs/reference.md: every argument and output.
import { type Component, everyField, type Field, innermost, literalDefault, type Model, type Value } from "./model";

const introduction = `# Reference

<!-- Written by \`npm run generate\` from the doc comments in src/. -->

Every argument and output. A cluster file has the arguments of \`AzureCluster\` or \`VSphereCluster\`.

An argument of type \`Input\` may be another resource's output. The others must be plain values. In a path, \`*\` stands
for each key of a map or item of a list.`;

const link = (name: string) => `[${name}](#${name.toLowerCase().replaceAll(" ", "-")})`;

function numberType({ check }: Value): string {
  const { integer, minimum, maximum, choices } = check ?? {};
  if (choices) return choices.map((choice) => `\`${String(choice)}\``).join(", ");
  const range = [minimum !== undefined && `from ${minimum}`, maximum !== undefined && `to ${maximum}`];
  return [integer ? "integer" : "number", ...range].filter(Boolean).join(" ");
}

/** `inner` names the type of a list's or a map's elements. */
function typeOf(value: Value, inner: (element: Value) => string = typeOf): string {
  switch (value.kind) {
    case "number":
      return numberType(value);
    case "enum":
      return value.choices.map((choice) => `\`${choice}\``).join(", ");
    case "array":
      return `list of ${inner(value.element)}`;
    case "record":
      return value.element.kind === "any" ? "map" : `map of ${inner(value.element)}`;
    case "object":
      return link(value.name);
    case "provider":
      return `\`${value.package}.Provider\``;
    default:
      return value.kind;
  }
}

function argumentTypeOf(value: Value): string {
  const isInput = !value.definition.plain && value.kind !== "any";
  return isInput ? `\`Input\` of ${typeOf(value)}` : typeOf(value, argumentTypeOf);
}

function defaultOf(field: Field): string {
  if (field.required) return "**Required**";
  return literalDefault(field) === undefined ? (field.default ?? "") : `\`${field.default}\``;
}

const heads = {
  arguments: ["Argument", "Type", "Default", "Description"],
  outputs: ["Output", "Type", "Description"],
};
type Kind = keyof typeof heads;

const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;

function table(kind: Kind, rows: string[]): string[] {
  return rows.length === 0 ? [] : [[line(heads[kind]), line(heads[kind].map(() => "---")), ...rows].join("\n")];
}

const argumentRows = (fields: Field[]): string[] =>
  [...fields.filter(({ required }) => required), ...fields.filter(({ required }) => !required)].map((field) =>
    line([`\`${field.name}\``, argumentTypeOf(field.value), defaultOf(field), field.description]),
  );

const outputRows = (fields: Field[]): string[] =>
  fields.map(({ name, value, required, description }) =>
    line([`\`${name}\``, typeOf(value) + (required ? "" : ", or absent"), description]),
  );

interface Section extends Record<Kind, string[]> {
  title: string;
  paragraphs: string[];
}

/** A section for each named type below these fields, with the places where it is used. */
function typeSections(fields: Field[], kind: Kind): Section[] {
  const uses = everyField(fields)
    .map(({ value }) => innermost(value))
    .filter((value) => value.kind === "object");
  return [...new Set(uses.map(({ name }) => name))].sort().map((title) => {
    const own = uses.filter(({ name }) => name === title);
    const places = new Set(own.map(({ path }) => `\`${path.join(".")}\``));
    const rows = (kind === "arguments" ? argumentRows : outputRows)(own[0]!.fields);
    return { title, paragraphs: [`At ${[...places].join(", ")}.`], arguments: [], outputs: [], [kind]: rows };
  });
}

const componentSection = ({ name, description, args, outputs }: Component): Section => ({
  title: name,
  paragraphs: [description],
  arguments: argumentRows(args),
  outputs: outputRows(outputs),
});

/** The sections that have many rows in common, by the title under which those rows stand once. Wider groups come first. */
const families: Record<string, RegExp> = {
  "Every cluster and node pool": /(Cluster|NodePool)$/,
  "Every cluster": /Cluster$/,
  "Every node pool": /NodePool$/,
  "Masters and agents": /^(Azure|VSphere)(ControlPlane|Pool)Args$/,
  Masters: /ControlPlaneArgs$/,
  Agents: /PoolArgs$/,
  "Azure machines": /^Azure(ControlPlane|Pool)Args$/,
  "vSphere machines": /^VSphere(ControlPlane|Pool)Args$/,
  "vCenter settings": /^(VSphere|VCenter)Args$/,
};

/** Moves the rows that a whole family has out of its sections, which then link to the sections returned. */
function extractShared(sections: Section[]): Section[] {
  const shared = Object.entries(families).map(([title, pattern]) => {
    const members = sections.filter((section) => pattern.test(section.title));
    const extract = (kind: Kind) => {
      const common = members[0]![kind].filter((row) => members.every((member) => member[kind].includes(row)));
      for (const member of members) member[kind] = member[kind].filter((row) => !common.includes(row));
      return common;
    };
    const paragraphs = [`Fields of ${members.map((member) => link(member.title)).join(", ")}.`];
    return { title, paragraphs, arguments: extract("arguments"), outputs: extract("outputs"), members };
  });
  for (const section of sections) {
    const links = shared.filter(({ members }) => members.includes(section)).map(({ title }) => link(title));
    if (links.length > 0) section.paragraphs.push(`**It also has the fields under:** ${links.join(", ")}.`);
  }
  return shared;
}

const written = (level: string) => (section: Section) =>
  [
    `${level} ${section.title}`,
    ...section.paragraphs,
    ...table("arguments", section.arguments),
    ...table("outputs", section.outputs),
  ].join("\n\n");

export function reference({ components }: Model): string {
  const [args, outputs] = [components.flatMap(({ args }) => args), components.flatMap(({ outputs }) => outputs)];
  const [own, argumentTypes] = [components.map(componentSection), typeSections(args, "arguments")];
  const shared = extractShared([...own, ...argumentTypes]);
  const sections = [
    introduction,
    `Components: ${components.map(({ name }) => link(name)).join(", ")}.`,
    ...own.map(written("##")),
    "## Shared fields",
    ...shared.map(written("###")),
    "## Argument types",
    ...argumentTypes.map(written("###")),
    "## Output types",
    ...typeSections(outputs, "outputs").map(written("###")),
  ];
  return `${sections.join("\n\n")}\n`;
}
