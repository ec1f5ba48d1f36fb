// The Markdown pages of the checkout or of an installed package, as GitHub reads them.
import fs from "node:fs";
import path from "node:path";
import Slugger from "github-slugger";
import { Marked } from "marked";

const plainText = (token): string => (token.tokens ? token.tokens.map(plainText).join("") : (token.text ?? ""));

export function readPage(root: string, file: string) {
  const text = fs.readFileSync(path.join(root, file), "utf8");
  const [marked, slugger, tokens] = [new Marked(), new Slugger(), []];
  marked.walkTokens(marked.lexer(text), (token) => void tokens.push(token));
  const ofType = (...types) => tokens.filter(({ type }) => types.includes(type));
  return {
    file,
    text,
    anchors: ofType("heading").map((heading) => slugger.slug(plainText(heading))),
    links: ofType("link", "image").map(({ href }) => href),
    spans: ofType("codespan").map((span) => span.text),
    /** `tags` are the words after the language in the opening fence. */
    blocks: ofType("code").map(({ lang = "", text: code }) => {
      const [language, ...tags] = lang.split(/\s+/);
      return { language, tags, code, place: `${file}, at "${code.split("\n")[0]}"` };
    }),
  };
}

export function readPages(root: string) {
  const below = (folder) =>
    fs
      .readdirSync(path.join(root, folder), { recursive: true, encoding: "utf8" })
      .map((name) => path.posix.join(folder, ...name.split(path.sep)));
  return ["README.md", ...below("docs"), ...below("examples")]
    .filter((file) => file.endsWith(".md") && !file.includes("node_modules"))
    .map((file) => readPage(root, file));
}

/** The file and the heading that a relative link leads to. */
export function targetOf(from: string, link: string) {
  const [file, anchor] = link.split("#").map(decodeURIComponent);
  return { file: file ? path.posix.join(path.posix.dirname(from), file) : from, anchor };
}

export function whyBroken(root: string, pages, { file, anchor }): string | undefined {
  if (file.startsWith("..") || !fs.existsSync(path.join(root, file))) return "no such file";
  return !anchor || pages.find((page) => page.file === file)?.anchors.includes(anchor) ? undefined : "no such heading";
}

/** Links to other sites are left out: the tests reach no network. */
export function brokenLinks(root: string): string[] {
  const pages = readPages(root);
  return pages.flatMap(({ file, links }) =>
    links
      .filter((link) => !URL.canParse(link))
      .flatMap((link) => {
        const reason = whyBroken(root, pages, targetOf(file, link));
        return reason ? [`${file}: ${link}: ${reason}`] : [];
      }),
  );
}
