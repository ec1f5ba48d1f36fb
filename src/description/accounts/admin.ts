// The administrator's account. Azure's rules are the strictest, and apply on every platform so that one description
// fits both.
import { z } from "zod";
import { quoted } from "../../support/text";
import { checked, deferrable, section } from "../shape/fields";

const reservedNames = new Set(
  `administrator admin user user1 user2 user3 user4 user5 test test1 test2 test3 admin1 admin2 1 123 a actuser adm
   aspnet backup console david guest john owner root server sql support support_388945a0 sys`.split(/\s+/),
);

const bannedPasswords = new Set(
  "abc@123 P@$$w0rd P@ssw0rd P@ssword123 Pa$$word pass@word1 Password! Password1 Password22 iloveyou!".split(" "),
);

function explainUsername(name: string): string | undefined {
  if (reservedNames.has(name.toLowerCase()))
    return `Azure reserves the name ${quoted(name)}. Choose another, such as k8sadmin.`;
  if (/^[A-Za-z_][\w-]{0,19}$/.test(name)) return undefined;
  return `${quoted(name)} is not a name that both Linux and Windows accept. Use up to 20 letters, digits, '_' and '-', starting with a letter.`;
}

/** What is wrong with a Windows password, in words that never repeat it. */
export function explainPassword(password: string, username?: string): string | undefined {
  const fix = "Choose another, or leave it out to have one generated.";
  if (password.length < 8 || password.length > 123) return `A Windows password has 8 to 123 characters. ${fix}`;
  if (/\p{Cc}/u.test(password)) return "The password holds a control character, perhaps a final line break. Remove it.";
  if (bannedPasswords.has(password)) return `Azure bans this password as too common. ${fix}`;
  if ([/[a-z]/, /[A-Z]/, /\d/, /[\W_]/].filter((kind) => kind.test(password)).length < 3) {
    return `A Windows password needs three of: a lower-case letter, a capital, a digit, a symbol. ${fix}`;
  }
  if (username !== undefined && username.length >= 3 && password.toLowerCase().includes(username.toLowerCase())) {
    return `Windows refuses a password that contains the account's name. ${fix}`;
  }
  return undefined;
}

/** The length-prefixed fields of an OpenSSH key (RFC 4253), or none when it is cut short. */
function keyFields(blob: Buffer): Buffer[] {
  const fields = [];
  for (let at = 0; at < blob.length;) {
    const end = at + 4 > blob.length ? Infinity : at + 4 + blob.readUInt32BE(at);
    if (end > blob.length) return [];
    fields.push(blob.subarray(at + 4, end));
    at = end;
  }
  return fields;
}

function explainSshKey(key: string): string | undefined {
  if (key.includes("PRIVATE KEY")) return "This is a private key. Give the public one, from the .pub file.";
  const [, type, data = ""] = /^(\S+) +([A-Za-z0-9+/]+={0,2})(?: \P{Cc}*)?$/u.exec(key.trim()) ?? [];
  const [named, first, modulus] = keyFields(Buffer.from(data, "base64"));
  if (type === undefined || named?.toString() !== type || first === undefined) {
    return "This is not a whole OpenSSH public key. Paste the one line of a .pub file.";
  }
  if (type === "ssh-ed25519" || (type === "ssh-rsa" && (modulus?.length ?? 0) >= 256)) return undefined;
  return "Azure accepts Ed25519 keys, and RSA keys of 2048 bits or more. Make one with ssh-keygen -t ed25519.";
}

export const admin = section({
  username: checked(explainUsername).default("k8sadmin"),
  sshPublicKeys: z
    .array(checked(explainSshKey).transform((key) => key.trim()))
    .min(1, "Linux nodes have no password, so they need a key. Add the one line of a .pub file."),
  windowsPassword: deferrable(checked(explainPassword)).optional(),
});
