import { execFileSync } from "node:child_process";

/** A certificate for a name such as DNS:localhost. It is its own authority, unless it is signed `by` another. */
export function certify(workspace, name, { file = "", by } = {}) {
  const [key, certificate] = [workspace.path(`${file}key.pem`), workspace.path(`${file}cert.pem`)];
  const make = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test${file} -addext subjectAltName=${name}`;
  const signer = by ? ["-CA", by.certificate, "-CAkey", by.key] : [];
  execFileSync("openssl", [...make.split(" "), ...signer, "-keyout", key, "-out", certificate], {
    stdio: "ignore",
  });
  return { key, certificate };
}
