/** What a JSON Web Token says. Its signature is not checked. */
export const claimsOf = (token: string) => JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());
