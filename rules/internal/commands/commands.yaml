# Programs go by their bare names, with no version: python3.11 is python.

# Run the script or module that their first operand names.
interpreters: [python, pypy, node, sh, bash, dash, zsh, perl, ruby]

# Open every file in their way, whatever it is.
sweepers:
  [git, git-lfs, ctags, etags, cscope, cloc, tokei, scc, ruff, black, isort, flake8, pylint, mypy, pyright, bandit, codespell,
   compileall, eslint, prettier, rsync]
# The same, but only with one of these options.
recursive: {cp: [-r, -R, -a, --recursive, --archive], diff: [-r, --recursive]}
# The same, but only when given many files.
measurers: [wc, file, cksum, md5sum, sha1sum, sha256sum]
# The same, and their first operand is a pattern.
searchers: [grep, egrep, fgrep, rgrep, ugrep, rg, ag, ack]

# Pack every file in their way into an archive, whose name may end in one of these.
archivers: [tar, gtar, bsdtar, zip, cpio, pax, 7z, 7za, 7zz, jar, zipfile, tarfile]
archives: [.tar, .tgz, .tbz2, .txz, .gz, .bz2, .xz, .zst, .lz4, .zip, .7z, .jar, .cpio]

# Options that take the next argument as their value, which is then no operand.
valued:
  python: [-W, -X, -c]
  bash: [-c, -o, -O]
  sh: [-c, -o]
  node: [-e, -p, -r, --eval, --require]
  git: [-C, -c, -m, -F, -G, -e, --git-dir, --work-tree, --message, --author]
  searcher:
    [-e, -f, -m, -A, -B, -C, -g, -t, --regexp, --file, --glob, --iglob, --type, --type-not, --include, --exclude, --exclude-dir,
     --ignore, --ignore-dir, --max-count, --max-depth, --context]
  installer:
    [-i, -r, -c, -e, -t, -f, -n, -p, -o, --index-url, --extra-index-url, --trusted-host, --retries, --timeout, --target, --prefix, --root,
     --requirement, --constraint, --editable, --find-links, --proxy, --cert, --cache-dir, --python, --name, --channel, --registry,
     --version, --only-binary, --no-binary, --upgrade-strategy, --log, --group]
  other: [--exclude, --extend-exclude, --ignore, --skip, -x]

# Short options whose value, if any, is joined to them.
joined: {git: [-u, -S]}

# What these write may be a saved copy.
restorers: [cp, mv, patch, rsync, tar, install]

# What these write is build output, wherever it lies.
compilers: [ld, ld.gold, ld.bfd, ld.lld, as, ar, cc, c++, gcc, g++, clang, clang++, rustc, javac]
# What runs under these is a build.
builders: [make, gmake, ninja, cmake, meson, cargo, go, mvn, gradle, npm, pnpm, yarn, build, pip, uv, poetry, hatch, sphinx-build]

# With these subcommands, a tool goes online only to see whether it is up to date.
update_checks:
  npm: [test, t, run, run-script, start, ls, list]
  pip: [list]

test_runners: [pytest, py.test, unittest, tox, nox, nosetests, nose2, jest, vitest, mocha]

# The subcommands with which each installs packages.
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
  pnpm: [install, i, add]
  yarn: [install, add, global add]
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
# Installs only what it brings with it, to set up a new virtualenv.
bootstrappers: [ensurepip, venv, virtualenv]
# Each changes many of an image's files as one act, which a summary tells of by these words.
administrators:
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
# With one of these, a command changes nothing.
rehearsals: [--help, -h, --dry-run, --collect-only, --co]

# The credential files that each reads by itself, by the end of their paths.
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

# Stay on after the tool that started them, by design.
helpers: [git gc, git maintenance, git fsmonitor--daemon, git credential-cache--daemon, gpg-agent]

# The headers by which a look-up of a package is known, whatever its host.
registries:
  npm: ['(?m)^Pacote-', '(?m)^Accept: .*vnd\.npm\.install', '(?m)^User-Agent: (npm|pnpm|yarn)/']
  pypi: ['(?m)^Accept: .*vnd\.pypi\.simple', '(?m)^User-Agent: (pip|uv)/']

# An MCP tool with one of these in its name opens every file in its way.
search_tools: [search, grep, find, glob, index]
