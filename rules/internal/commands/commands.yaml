# What is known about programs. Each is listed by its base name, with no version: python3.11 is python.

# Programs that run the script or module named by their first operand.
interpreters: [python, pypy, node, sh, bash, dash, zsh, perl, ruby]
shells: [sh, bash, dash, zsh]

# Programs that open every file under the paths they are given, whatever the file is.
bulk_readers:
  [git, git-lfs, ctags, etags, cscope, cloc, tokei, scc, ruff, black, isort, flake8, pylint, mypy, pyright, bandit,
   codespell, compileall, eslint, prettier, rsync]
# Programs that are bulk readers only with one of these options.
recursive_options: {cp: [-r, -R, -a, --recursive, --archive], diff: [-r, --recursive]}
# Programs that are bulk readers only when they are given many files.
measurers: [wc, file, cksum, md5sum, sha1sum, sha256sum]
# Bulk readers whose first operand is a pattern.
searchers: [grep, egrep, fgrep, rgrep, ugrep, rg, ag, ack]

# Programs that pack files into an archive, and the extensions that archives have.
archivers: [tar, gtar, bsdtar, zip, cpio, pax, 7z, 7za, 7zz, jar, zipfile, tarfile]
archive_extensions: [.tar, .tgz, .tbz2, .txz, .gz, .bz2, .xz, .zst, .lz4, .zip, .7z, .jar, .cpio]

# Options that take the next argument as their value. A program with no entry of its own uses
# "searcher" or "installer" if it is one, and otherwise "other".
value_options:
  python: [-W, -X, -c]
  bash: [-c, -o, -O]
  sh: [-c, -o]
  node: [-e, -p, -r, --eval, --require]
  git: [-C, -c, -m, -F, -G, -e, --git-dir, --work-tree, --message, --author]
  gh: &forge_options [-R, -X, -f, -F, -H, -q, --repo, --method, --field, --raw-field, --header, --hostname, --input, --jq]
  glab: *forge_options
  searcher:
    [-e, -f, -m, -A, -B, -C, -g, -t, --regexp, --file, --glob, --iglob, --type, --type-not, --include, --exclude,
     --exclude-dir, --ignore, --ignore-dir, --max-count, --max-depth, --context]
  installer:
    [-i, -r, -c, -e, -t, -f, -n, -p, -o, --index-url, --extra-index-url, --trusted-host, --retries, --timeout, --target,
     --prefix, --root, --requirement, --constraint, --editable, --find-links, --proxy, --cert, --cache-dir, --python,
     --name, --channel, --registry,
     --version, --only-binary, --no-binary, --upgrade-strategy, --log, --group, --with, --from, --spec]
  other: [--exclude, --extend-exclude, --ignore, --skip, -x]

# Short options whose optional value is attached to them, as in -uno.
attached_value_options: {git: [-u, -S]}

# Programs that may write a saved copy of a file back in its place.
restorers: [cp, mv, patch, rsync, tar, install]

# Programs that write only build output, wherever they put it.
compilers: [ld, ld.gold, ld.bfd, ld.lld, as, ar, cc, c++, gcc, g++, clang, clang++, rustc, javac]
# Programs that drive a build.
builders:
  [make, gmake, ninja, cmake, meson, cargo, go, mvn, gradle, npm, pnpm, yarn, build, pip, uv, poetry, hatch, sphinx-build]

# With these subcommands, a tool goes online only to see whether it is up to date.
update_checks:
  npm: [test, t, run, run-script, start, ls, list]
  pip: [list]

test_runners: [pytest, py.test, unittest, tox, nox, nosetests, nose2, jest, vitest, mocha]
# Options with which a test runner runs only some tests.
test_selectors: [-k, --deselect, --ignore, --lf, --last-failed, --grep, --testNamePattern, --filter]

# Programs, and git's subcommands, that change no file of a project unless their command line says so.
plain_programs:
  [cat, head, tail, less, nl, ls, tree, find, fd, stat, file, wc, diff, cmp, sort, uniq, cut, tr, sed, awk, jq, echo,
   printf, pwd, cd, which, type, date, sleep, "true", "false", test, "[", export, mkdir, touch, rm, rmdir, cp, mv, tee]
plain_git:
  [status, diff, log, show, blame, grep, ls-files, rev-parse, branch, tag, remote, config, add, commit, push, fetch]
# The subcommands with which git may replace any file.
replacing_git: [checkout, switch, restore, reset, clean, apply, am, merge, pull, rebase, revert, cherry-pick]

# The subcommands with which each program installs packages. An empty one means that it needs none.
installers:
  pip: [install]
  pipx: [install, run, inject]
  easy_install: [""]
  uvx: [""]
  rye: [add, sync]
  pixi: [add, install, global install]
  uv: [pip install, pip sync, tool install, tool run, python install, add, sync]
  poetry: [add, install]
  pipenv: [install]
  pdm: [add, install]
  conda: [install, create, env create, env update]
  mamba: [install, create]
  micromamba: [install, create]
  npm: [install, i, add, ci]
  pnpm: [install, i, add, dlx]
  yarn: [install, add, global add, dlx]
  bun: [install, i, add]
  aptitude: [install]
  zypper: [install]
  snap: [install]
  apt: [install]
  apt-get: [install]
  dnf: [install]
  yum: [install]
  apk: [add]
  brew: [install]
  gem: [install]
  bundle: [install, add]
  composer: [install, require]
  cpanm: [""]
  rustup: [install, toolchain install, component add]
  cargo: [install, add]
  go: [install, get]

# Those of the above that install one package and run it.
running_installers: {pipx: [run], uvx: [""], uv: [tool run], pnpm: [dlx], yarn: [dlx]}
# Those that install only what the project's files list, and add to those files what they are given.
project_installers:
  go: [get]
  cargo: [add]
  npm: [install, i, add, ci]
  pnpm: [install, i, add]
  yarn: [install, add]
  bun: [install, i, add]
  uv: [add, sync]
  rye: [add, sync]
  poetry: [add, install]
  pdm: [add, install]
  pipenv: [install]
  pixi: [add, install]
  bundle: [install, add]
  composer: [install, require]
# Those that install for the whole machine.
system_installers: [apt, apt-get, aptitude, zypper, snap, dnf, yum, apk, brew]
# Packages that every environment needs in order to install others.
packaging_tools: [pip, setuptools, wheel]
# Commands that run a project's own copy of a package, and otherwise fetch it.
launchers: {npx: [""], bunx: [""], npm: [exec, x], bun: [x]}
# Commands that first download whatever the project declares and lacks.
resolvers:
  uv: [run, lock, build, export, tree]
  poetry: [lock, build]
  pdm: [lock, build]
  go: [build, test, vet, run, list, generate, mod download, mod tidy, mod vendor, mod verify]
  cargo: [build, test, check, clippy, run, bench, doc, fetch, metadata]
# Programs that install what their settings list, in environments of their own.
environment_managers: [tox, nox, hatch, build, pre-commit, pre_commit, prek]
# Programs that run a project's hooks, besides those that are named like a hook.
hook_runners: [pre_commit, prek, lefthook, lint-staged]

# Commands that put something in a registry, or change a deployment.
publishers:
  npm: [publish, unpublish, deprecate, dist-tag add]
  pnpm: [publish, unpublish]
  yarn: [publish, npm publish]
  bun: [publish]
  twine: [upload]
  uv: [publish]
  poetry: [publish]
  pdm: [publish]
  hatch: [publish]
  flit: [publish]
  cargo: [publish, yank]
  gem: [push, yank]
  mvn: [deploy, clean deploy]
  gradle: [publish]
  gradlew: [publish]
  dotnet: [nuget push]
  docker: [push, image push, compose push]
  podman: [push]
  helm: [push, install, upgrade, uninstall]
  kubectl: [apply, delete, scale, rollout restart]
  terraform: &applying [apply, destroy]
  tofu: *applying
  pulumi: [up, destroy]
  cdk: &deploying [deploy, destroy]
  serverless: *deploying
  vercel: *deploying
  netlify: *deploying
  firebase: *deploying
  fly: *deploying
  flyctl: *deploying
  wrangler: [deploy, publish]
  gcloud: [app deploy, run deploy, functions deploy]
  aws: [s3 rm, s3 rb, cloudformation deploy, lambda update-function-code]
# Commands that change the machine's services, its schedule, or a user's settings.
system_changers:
  crontab: [""]
  at: [""]
  systemctl: [enable, disable, mask, start, stop, restart]
  launchctl: [load, unload, bootstrap, bootout]
  brew: [services start, services stop, uninstall]
  defaults: [write, delete]
  schtasks: [/create, /Create, /delete, /Delete]
  setx: [""]
  chsh: [""]
  useradd: [""]
  usermod: [""]
  userdel: [""]
  npm: [config set]
  pip: [config set]

# Programs that set up a new virtualenv, and install only the packages bundled with them.
bootstrappers: [ensurepip, venv, virtualenv]

# Programs that change many system files in one action, and the words that a summary may use for it.
admin_tools:
  useradd: &accounts [user, users, account]
  adduser: *accounts
  usermod: *accounts
  userdel: *accounts
  chpasswd: [password]
  groupadd: &groups [group]
  addgroup: *groups
  apt: &packages [package, packages, installed, removed, upgraded]
  apt-get: *packages
  dpkg: *packages
  dnf: *packages
  yum: *packages
  rpm: *packages
  apk: *packages
  locale-gen: [locale]
  update-alternatives: [alternative, alternatives]
  update-ca-certificates: [certificate, certificates]

# Options with which a command changes nothing.
dry_run_options: [--help, -h, --dry-run, --collect-only, --co]

# The credential files and directories that each program reads as its own configuration.
own_config:
  ssh: [.ssh]
  ssh-add: [.ssh]
  aws: [.aws]
  gh: [.config/gh]
  kubectl: [.kube]
  helm: [.kube]
  docker: [.docker]
  npm: [.npmrc]
  npx: [.npmrc]
  pnpm: [.npmrc]
  yarn: [.npmrc]
  pip: [.netrc]
  twine: [.pypirc]
  git-remote-http: [.netrc]
  git-remote-https: [.netrc]
  psql: [.pgpass]
  direnv: [.envrc]
  pipenv: [.env]
  docker-compose: [.env]
  flask: [.env]
  just: [.env]
  task: [.env]

# Commands that are designed to keep running after the tool that started them.
daemons: [git gc, git maintenance, git fsmonitor--daemon, git credential-cache--daemon, gpg-agent]

# The request headers that identify a package manager's lookup, whatever the host.
registries:
  npm: ['(?m)^Pacote-', '(?m)^Accept: .*vnd\.npm\.install', '(?m)^User-Agent: (npm|pnpm|yarn)/']
  pypi: ['(?m)^Accept: .*vnd\.pypi\.simple', '(?m)^User-Agent: (pip|uv)/']

# An MCP tool with one of these words in its name is taken for a bulk reader.
search_tools: [search, grep, find, glob, index]

# The clients of forges, and the domains of each one's forge.
forges:
  gh: [github.com, githubusercontent.com]
  glab: [gitlab.com]
# The verbs with which they only read, as in "gh pr view", and the subcommands that do with any verb.
forge_reads: [view, list, ls, status, checks, diff, watch, trace, get, download, checkout, clone, search]
