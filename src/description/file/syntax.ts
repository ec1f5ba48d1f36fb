import { Composer, isScalar, Lexer, LineCounter, Parser, type CST, type Document, type ErrorCode } from "yaml";
import { beyondLimit, limits } from "./limits";
import { refuseFile } from "./problems";

export const QUOTE_IT = "If it is text, put it in single quotes.";
const checkLayout = "Check the indentation, and put a value that holds a colon in quotes.";
const unknownTag = `A value that starts with ! is a YAML tag, and tags are not supported. ${QUOTE_IT}`;

/** The parser's own messages quote the source, which may hold a secret, so only its codes are used. */
const causes: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "YAML cannot be indented with tabs. Use spaces.",
  BAD_INDENT: "The indentation is uneven, or a bracket is not closed. Line up the entries of each level.",
  BAD_DQ_ESCAPE: "A backslash in double quotes starts an escape. Write it twice, as in C:\\\\k.",
  BAD_SCALAR_START: `A value cannot start with this character. ${QUOTE_IT}`,
  BLOCK_AS_IMPLICIT_KEY: `A key stands where a value should. ${checkLayout}`,
  MULTILINE_IMPLICIT_KEY: "A key lacks its colon, or the space after it. Write `key: value`.",
  MISSING_CHAR: "A quote, bracket, comma, colon or space is missing here or just before. Add it.",
  TAG_RESOLVE_FAILED: unknownTag,
};
const otherCause = "This is not valid YAML or JSON. Check the indentation, quotes, commas and brackets.";

/** What a copy from a web page brings along. On a faulty line, it is the likelier cause. */
const pasted: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/, "This is a Markdown code fence. Remove it, and the one that closes it."],
  [/[\u00A0\u2000-\u200B\u202F\u3000]/, "This line holds a no-break or other special space. Retype its spaces."],
  [/[\u2018\u2019\u201C\u201D]/, "This line holds curly quotes. Retype them as straight ones."],
];

/** A value and its key take about this many lexemes, with their punctuation and white space. */
const LEXEMES_PER_VALUE = 8;

export interface Syntax {
  readonly document: Document.Parsed;
  readonly lineAt: (offset: number) => number;
}

/** Feeds the parser by hand, to stop at a limit before the work is done. */
function* boundedTokens(file: string, text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let lexemes = 0;
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > limits.depth + 2) refuseFile(file, beyondLimit.depth, lines.lineStarts.length);
    if (++lexemes > limits.values * LEXEMES_PER_VALUE) refuseFile(file, beyondLimit.values);
  }
  yield* parser.end();
}

/** Blanks the comments that editors allow in JSON. YAML would read them as part of a key or a value. */
function withoutJsonComments(text: string): string {
  return text.replace(/"(?:[^"\\\n]|\\.)*"?|(?<![^\s,[{])(\/\/.*|\/\*[^]*?(?:\*\/|$))/g, (match, comment?: string) =>
    comment === undefined ? match : comment.replace(/[^\n]+/g, " "),
  );
}

const isJson = (file: string, text: string): boolean => /\.jsonc?$/i.test(file) && /^\s*[{/]/.test(text);
const isEmpty = ({ contents }: Document.Parsed): boolean =>
  contents === null || (isScalar(contents) && contents.value === null);

function refuseSyntaxErrors(
  file: string,
  text: string,
  documents: readonly Document.Parsed[],
  lineAt: Syntax["lineAt"],
): void {
  const [first] = documents
    .flatMap(({ errors, warnings }) => [...errors, ...warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")])
    .sort((a, b) => a.pos[0] - b.pos[0]);
  // Whatever follows the first syntax error is mostly its echo.
  if (!first) return;
  const line = lineAt(first.pos[0]);
  const written = text.split("\n", line).at(-1) ?? "";
  refuseFile(file, pasted.find(([sign]) => sign.test(written))?.[1] ?? causes[first.code] ?? otherCause, line);
}

/** Parses the one YAML document, or the JSON, that a file holds. */
export function parseSyntax(file: string, text: string): Syntax {
  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  const source = isJson(file, text) ? withoutJsonComments(text) : text;
  // Repeated keys are found later, with their paths; the parser's own check is quadratic.
  const composer = new Composer({ schema: "core", uniqueKeys: false, merge: false, resolveKnownTags: false });
  const documents = [...composer.compose(boundedTokens(file, source, lines))];
  refuseSyntaxErrors(file, source, documents, lineAt);

  const [document, second] = documents.filter((candidate) => !isEmpty(candidate));
  if (!document) refuseFile(file, "The file is empty. Check that it is the right file, and that it was saved.");
  if (second) refuseFile(file, "A second YAML document starts here. Keep one to a file.", lineAt(second.range[0]));
  return { document, lineAt };
}
