// Packs GoReleaser's binaries for npm: one package a platform, and one that picks among them. Run from the repository's root.
import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

const readJSON = (file) => JSON.parse(fs.readFileSync(file, "utf8"));
const { version } = readJSON("dist/metadata.json");
const launcher = { ...readJSON("packaging/npm/package.json"), version, optionalDependencies: {} };

function pack(manifest, files) {
  const dir = fs.mkdtempSync("dist/npm-");
  for (const file of [...files, "LICENSE"]) {
    fs.copyFileSync(file, path.join(dir, path.basename(file)));
  }
  fs.writeFileSync(path.join(dir, "package.json"), JSON.stringify(manifest, null, 2) + "\n");
  const tarball = execSync("npm pack --silent --pack-destination ..", { cwd: dir, encoding: "utf8" }).trim();
  fs.rmSync(dir, { recursive: true });
  const sum = createHash("sha256").update(fs.readFileSync(`dist/${tarball}`)).digest("hex");
  fs.appendFileSync("dist/checksums.txt", `${sum}  ${tarball}\n`);
  console.log(`dist/${tarball}`);
}

for (const artifact of readJSON("dist/artifacts.json")) {
  if (artifact.type !== "Binary" || artifact.extra.ID !== launcher.name) continue;
  const os = artifact.goos.replace("windows", "win32");
  const cpu = artifact.goarch.replace("amd64", "x64");
  const name = `@${launcher.name}/${os}-${cpu}`;
  const { description, license, repository } = launcher;
  // With a bin of its own, a platform's tarball also works alone, before anything is in a registry.
  const bin = { [launcher.name]: path.basename(artifact.path) };
  pack({ name, version, description, license, repository, os: [os], cpu: [cpu], bin, preferUnplugged: true }, [artifact.path]);
  launcher.optionalDependencies[name] = version;
}
pack(launcher, ["packaging/npm/launch.js", "README.md"]);
