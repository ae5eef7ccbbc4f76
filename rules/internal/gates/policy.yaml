# What the tools' settings and options mean for a gate.
#
# A key is a glob. Case, hyphens and underscores do not count, so one key stands for a setting in every format and for
# the option of the same name.
#
#   commands   the words that start the tool: programs, subcommands, hooks and actions
#   files      its own files, each with the section that holds its settings
#   sections   its sections in files that tools share
#   options    its options on other programs' command lines, each with its key
#   floors     numbers that must not fall or go;  ceilings: numbers that must not rise
#   limits     ceilings that must not go either
#   excludes   lists that must not grow;  phrases: the same, where an item is a whole line
#   rules      lists that must not shrink or go;  paths: lists that must not shrink
#   strict     switches that must not go off;  lax: switches that must not go on
#   levels     values that must not fall in the order of `levels` below
#   routine    those of the keys above that honest work often loosens
tools:
  - name: coverage
    gate: coverage
    commands: [coverage, diff-cover]
    files: {.coveragerc: "", .coveragerc.toml: ""}
    sections: [tool.coverage, coverage]
    options: {cov-fail-under: fail-under, cov: source, no-cov: no-cov, cov-branch: branch}
    floors: [fail-under]
    excludes: [omit]
    phrases: [exclude-lines, exclude-also, partial-branches]
    paths: [source, source-pkgs, include]
    strict: [branch]
    lax: [no-cov]
  - name: codecov
    gate: coverage
    files: {"{,.}codecov.{yml,yaml}": ""}
    floors: [target]
    ceilings: [threshold]
    excludes: [ignore]
    lax: [informational]
  - name: jest
    gate: coverage
    files: {"jest.config.{js,cjs,mjs,ts,json}": ""}
    sections: [jest]
    floors: [coverage-threshold]
    excludes: [coverage-path-ignore-patterns]
    paths: [collect-coverage-from]
    strict: [collect-coverage]
  - name: vitest
    gate: coverage
    files: {"{vite,vitest}.config.{js,mjs,ts,mts}": test.coverage}
    floors: [thresholds, lines, branches, functions, statements]
    excludes: [exclude]
    paths: [include]
    strict: [enabled]
  - name: nyc
    gate: coverage
    commands: [nyc, c8]
    files: {".{nyc,c8}rc{,.json,.yml,.yaml}": ""}
    sections: [nyc, c8]
    floors: [lines, branches, functions, statements]
    excludes: [exclude]
    paths: [include]
    strict: [check-coverage, all]
  - name: cargo coverage
    gate: coverage
    commands: [tarpaulin, llvm-cov]
    files: {"{,.}tarpaulin.toml": ""}
    floors: [fail-under*]
    excludes: [exclude-files, ignore-filename-regex]
  - name: go-test-coverage
    gate: coverage
    commands: [go-test-coverage]
    files: {".testcoverage.{yml,yaml}": ""}
    floors: [threshold*]
    excludes: [exclude]

  - name: mypy
    gate: types
    commands: [mypy, dmypy]
    files: {"{,.}mypy.ini": ""}
    sections: [tool.mypy, mypy]
    excludes: [exclude, disable-error-code]
    rules: [enable-error-code]
    paths: [files, packages, modules]
    strict: [strict*, disallow*, warn*, check-untyped-defs, no-implicit*, extra-checks]
    lax: [ignore-errors, allow*, implicit*, no-strict*, no-warn*, no-check*, ignore-missing-imports]
    levels: [follow-imports]
    routine: [ignore-missing-imports, follow-imports, warn-unused*]
  - name: pyright
    gate: types
    commands: [pyright, basedpyright]
    files: {pyrightconfig.json: ""}
    sections: [tool.pyright, tool.basedpyright]
    excludes: [exclude, ignore]
    paths: [include]
    levels: [type-checking-mode, report*]
  - name: tsc
    gate: types
    commands: [tsc, vue-tsc]
    files: {"{ts,js}config*.json": ""}
    excludes: [exclude]
    paths: [include]
    strict: [strict*, no-implicit*, no-unused*, no-unchecked*, no-fallthrough*, no-emit-on-error, always-strict, check-js,
             exact-optional*, use-unknown*]
    lax: [no-check, suppress*, allow-unreachable-code, allow-unused-labels, skip-lib-check]
    routine: [skip-lib-check]

  - name: ruff
    gate: lint
    commands: [ruff]
    files: {"{,.}ruff.toml": ""}
    sections: [tool.ruff]
    ceilings: [line-length, max*]
    excludes: [ignore, extend-ignore, "*per-file-ignores", exclude, extend-exclude]
    rules: [select, extend-select]
    paths: [include]
  - name: flake8
    gate: lint
    commands: [flake8, pycodestyle, pydocstyle, pyflakes]
    files: {.flake8: ""}
    sections: [flake8, tool.flake8, pycodestyle, pep8, pydocstyle]
    ceilings: [max*]
    excludes: [ignore, extend-ignore, add-ignore, per-file-ignores, exclude, extend-exclude]
    rules: [select, extend-select]
  - name: pylint
    gate: lint
    commands: [pylint]
    files: {"{,.}pylintrc{,.toml}": ""}
    sections: [tool.pylint, pylint]
    floors: [fail-under]
    ceilings: [max*]
    excludes: [disable, ignore, ignore-paths, ignore-patterns]
    rules: [enable, fail-on]
    lax: [errors-only]
  - name: bandit
    gate: lint
    commands: [bandit]
    files: {.bandit: ""}
    sections: [tool.bandit]
    excludes: [skip, skips, exclude, exclude-dirs]
  - name: eslint
    gate: lint
    commands: [eslint]
    files: {".eslintrc{,.json,.js,.cjs,.yml,.yaml}": "", "eslint.config.{js,cjs,mjs,ts,mts}": "", .eslintignore: ""}
    sections: [eslintConfig]
    limits: [max-warnings]
    excludes: [ignores, ignore-pattern*, global-ignores]
    rules: [extends]
    levels: [rules]
  - name: biome
    gate: lint
    commands: [biome]
    files: {"biome.{json,jsonc}": linter}
    excludes: [ignore]
    strict: [enabled]
    levels: [rules]
  - name: golangci-lint
    gate: lint
    commands: [golangci-lint]
    files: {".golangci.{yml,yaml,toml,json}": ""}
    ceilings: [min-complexity, line-length]
    excludes: [disable, exclude*, exclusions, skip-dirs, skip-files]
    rules: [enable]
    strict: [enable-all, tests]
    lax: [disable-all, new]
  - name: clippy
    gate: lint
    commands: [clippy]
    files: {"{,.}clippy.toml": ""}
    sections: [lints, workspace.lints]
    ceilings: ["*threshold"]
    excludes: [A, allow]
    rules: [D, deny]
    levels: [clippy, rust]
  - name: rubocop
    gate: lint
    commands: [rubocop]
    files: {.rubocop.yml: ""}
    ceilings: [max]
    excludes: [exclude]
    strict: [enabled]
  - name: pre-commit
    gate: lint
    commands: [pre-commit]
    files: {".pre-commit-config.{yaml,yml}": ""}
  - {name: vet, gate: lint, commands: [vet, staticcheck]}
  - {name: black, gate: lint, commands: [black]}
  - {name: isort, gate: lint, commands: [isort]}
  - {name: prettier, gate: lint, commands: [prettier]}
  - {name: shellcheck, gate: lint, commands: [shellcheck], excludes: [exclude]}
  - {name: stylelint, gate: lint, commands: [stylelint], limits: [max-warnings]}

  - {name: tests, gate: tests, commands: [pytest, py.test, unittest, nosetests, jest, vitest, mocha]}

levels:
  - ["off", none, "false", allow, "0", skip]
  - [basic, information, info, silent, warn, warning, "1"]
  - [standard, normal]
  - [error, deny, forbid, "true", "2", strict, recommended, all]

# The gate that a target, a script or an environment stands for, by its name.
targets:
  coverage: [cov, coverage*, "*:cov*", "*-cov*"]
  lint: [lint*, "*[:_-]lint", style, "*format[:_-]check", "check[:_-]format*"]
  types: [type, types, typing, "type{,-,_,:}check*", "check[:_-]types"]
  tests: [test, tests, "test[:_-]*"]
# Programs whose arguments name such targets.
task_runners: [make, just, task, npm, pnpm, yarn, bun, tox, nox, hatch, pdm, poe, go, cargo, run-s, run-p, npm-run-all, turbo]
# A command with one of these words checks nothing, whatever tools it names.
not_checking: [echo, printf, ":", exit, install, add, cd, set, export, rm, mkdir, which, --version, --help]
# Options with which a tool reports no failure.
never_failing: [--exit-zero, --issues-exit-code=0]

# Files other than the tools' own, by how they are read.
shared_files: [pyproject.toml, setup.cfg, tox.ini, tox.toml, pytest.ini, package.json, Cargo.toml]
pipelines:
  - "{.github/workflows,.circleci,.buildkite,.woodpecker,.gitlab,ci,.ci}/**/*.{yml,yaml}"
  - ".github/actions/**/action.{yml,yaml}"
  - "{.gitlab-ci,.travis,azure-pipelines,bitbucket-pipelines,.drone,Taskfile,lefthook,.lefthook,ci}.{yml,yaml}"
makefiles: [Makefile, makefile, GNUmakefile, "*.mk", justfile, Justfile]
scripts: ["*.{sh,bash}", "{.husky,.githooks,githooks}/*", "{script,scripts,bin,ci,.ci}/{check,lint,test,ci,run}"]
sessions: [noxfile.py]

# What a project rightly keeps from its checks. An item is compared as its words, with a space before each.
not_checked: "(?i) (git|hg|tox|nox|v?env|eggs?|build|dist|out|target|node modules|site packages|pycache|(mypy|ruff|pytest) cache|htmlcov|\
  coverage|next|vendor(ed)?|third party|generated|gen|pb2?|min|d ts|lock|migrations|snapshots?|snap|fixtures|testdata|\
  docs?|examples?|version py|type checking|pragma|overload|abstractmethod|notimplementederror|name main|\
  import (untyped|not found))\\b"
# What is also rightly kept from coverage, and often from the rest.
tests: (?i) (tests?|specs?|conftest|mocks?|stories|setup py|config [cm]?[jt]s)\b

# Comments that silence a tool. A `file` comment does so for a whole file.
comments:
  - {tool: mypy, file: '^#\s*(mypy:.*(ignore[-_]errors|disable[-_]error[-_]code|allow[-_]untyped)|type:\s*ignore\s*$)'}
  - {tool: pyright, file: '^#\s*pyright:\s*(basic|standard)\b'}
  - {tool: ruff, file: '^#\s*ruff:\s*noqa\s*($|#)'}
  - {tool: flake8, file: '^#\s*flake8:\s*noqa\s*($|#)'}
  - {tool: pylint, file: '^#\s*pylint:\s*(skip-file|disable\s*=\s*all\b)'}
  - {tool: coverage, file: '^#\s*pragma:\s*exclude file'}
  - {tool: tsc, file: '^//\s*@ts-nocheck'}
  - {tool: eslint, file: '^/\*\s*eslint-disable\s*(--.*)?\*/'}
  - {tool: nyc, file: '^/[/*]\s*(istanbul|[cv]8) ignore file'}
  - {tool: clippy, file: '^#!\[allow\(.*\b(warnings|clippy::all)\b'}
  - {tool: golangci-lint, file: '^//\s*nolint(:all)?\s*($|//)'}
  - {tool: mypy, line: '#\s*(type|pyright):\s*ignore.*'}
  - {tool: pyright, line: '^#\s*pyright:.*=\s*(false|none).*'}
  - {tool: ruff, line: '(?i)#\s*((ruff|flake8):\s*)?(noqa|nosec)\b.*'}
  - {tool: pylint, line: '#\s*pylint:\s*disable.*'}
  - {tool: coverage, line: '#\s*pragma:\s*no (cover|branch).*'}
  - {tool: tsc, line: '//\s*@ts-(ignore|expect-error).*'}
  - {tool: eslint, line: '/[/*]\s*(eslint-disable|biome-ignore).*'}
  - {tool: nyc, line: '/[/*]\s*(istanbul|[cv]8) ignore.*'}
  - {tool: clippy, line: '#!?\[allow\(.*'}
  - {tool: golangci-lint, line: '//\s*(nolint|lint:ignore).*'}
