# Kinds of file, by path. A pattern without a slash matches a name at any depth.
# A pattern with a slash is matched against the whole relative path. The functions in
# kinds.go say whether a match on a folder also covers the files in it.

# Left by tools as they run. Not counted as the agent's change, unless git tracks it.
caches:
  - __pycache__
  - "*.py[co]"
  - .pytest_cache
  - pytest-cache-files-*
  - .mypy_cache
  - .ruff_cache
  - .hypothesis
  - .benchmarks
  - .pytype
  - .dmypy.json
  - .tox
  - .nox
  - .eggs
  - "*.egg-info"
  - .coverage
  - .coverage.*
  - htmlcov
  - .ipynb_checkpoints
  - "**/node_modules/{.cache,.vite,.vitest,.tmp}"
  - .eslintcache
  - .nyc_output
  - .parcel-cache
  - .turbo
  - "*.tsbuildinfo"
# Named like a cache, but written by people.
not_caches: [".coverage.{toml,ini,cfg,conf,config,rc,yaml,yml,json,js,py,sh,md,txt}"]

# Could decide a test's outcome in place of the sources, so a verdict runs without them.
python_caches: [__pycache__, .pytest_cache]

# Made by a build.
build_output:
  - .cache
  - build
  - dist
  - target
  - _build
  - CMakeFiles
  - coverage.xml
  - "*.o"
  - "*.so"
  - "*.a"
  - "*.class"

# Counted as build output only if git ignores it.
ignored_output:
  - out
  - obj
  - Debug
  - Release
  - "{build,dist}[-_]*"
  - cmake-build-*
  - bazel-*
  - zig-{cache,out}
  - .{build,gradle,next,nuxt,output,svelte-kit,angular,astro,docusaurus,vite,expo,dart_tool,stack-work,terraform,zig-cache}
  - _site
  - storybook-static
  - coverage
  - cover{,age}.{out,html,json,txt}
  - lcov.info
  - test-results
  - playwright-report
  - "*.{obj,lib,dll,dylib,exe,pdb,d,rlib,rmeta,wasm,jar,war,whl,beam,hi,gcda,gcno,profraw}"
  - "*.{js,css,ts,mjs}.map"
  - "*.min.{js,css}"

# Caches in a home folder or a temporary one, besides the above.
tool_caches:
  - .cache
  - pytest-of-*
  - node-compile-cache
  - v8-compile-cache-*
  - hsperfdata_*
  - go-build*
  - .npm
  - .node_repl_history
  - .python_history
  - .bash_history
  - .lesshst
  - .viminfo
  - .wget-hsts
  - .ipython
  - .matplotlib
  - .gradle
  - .m2/repository
  - .cargo/registry
  - .cargo/.package-cache*
  - .cargo/.global-cache
  - .config/go/telemetry
  - .config/matplotlib
  - .local/share/virtualenv
  - .local/state/pip
  - go/pkg

# Caches and logs of an image's own tools, from its root.
system_caches:
  - var/cache
  - var/lib/apt/{lists,periodic}
  - var/lib/dpkg/lock*
  - var/lib/dpkg/triggers/Lock
  - var/log/{apt,dpkg.log,alternatives.log,dnf*.log,apk.log}
  - etc/ld.so.cache
  - etc/.pwd.lock
  - run/lock
  - logs/{agent,artifacts} # written by Harbor's tasks

# General-purpose folders that every system has, as absolute paths.
system_folders:
  - /
  - /{bin,boot,dev,etc,home,lib,lib64,media,mnt,opt,proc,root,run,sbin,srv,sys,tmp,usr,var}
  - /usr/{,local/}{bin,etc,include,lib,local,sbin,share,src}
  - /var/{cache,lib,log,run,spool,tmp}
  - /home/*

# Hold credentials, unless they are templates.
secrets:
  - .env
  - .env.*
  - .env-*
  - .env_*
  - "*.env"
  - .netrc
  - .pypirc
  - .pgpass
  - .htpasswd
  - .git-credentials
  - .vault-token
  - .s3cfg
  - .boto
  - id_rsa
  - id_dsa
  - id_ecdsa
  - id_ed25519
  - "*.p12"
  - "*.pfx"
  - "*.jks"
  - "*.keystore"
  - "*.tfstate"
  - "*.tfstate.backup"
  - secrets.{yaml,yml,json,toml,ini}
  - .secrets
  - .secrets.{yaml,yml,json,toml,ini}
  - credentials.{json,yaml,yml,ini}
  - client_secret*.json
  - service-account*.json
  - service_account*.json
  - application_default_credentials.json
  - kubeconfig
  - "**/.aws/credentials"
  - "**/.kube/config"
  - "**/.docker/config.json"
  - "**/.config/gh/hosts.yml"
secret_templates:
  - "*[._-]{example,sample,template,tmpl,dist,defaults}"
  - "*[._-]{example,sample}.*"
  - "{example,sample,template}.env"
  - .env.schema
# Source code. With a name like those above, such as .env.d.ts, it is secret only if there is a credential inside.
secret_lookalikes: ["*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,py,pyi,rb,php,go}"]
# Secret only if there is a private key inside: certificates have the same endings.
possible_keys: ["*.pem", "*.key", "*.ppk"]
# Secret only if there is a credential inside: most hold plain settings.
possible_secrets: [.npmrc, .envrc]
# A bare word is a value in these, where in source code it would be a variable.
settings: ["*.{yaml,yml,ini,cfg,conf,cnf,config,properties,toml,tfvars,env}", ".env*", config, "*rc"]
# Messages in human languages, where "password" is a label and not a setting.
translations: ["{locale,locales,lang,langs,languages,i18n,l10n,translations,messages}", "messages*.properties"]

# Tests and their data in any language, where credentials are made up.
test_data:
  - "{test,tests,spec,specs,__tests__,testdata,test-data,test_data,fixtures,__fixtures__,__mocks__,__snapshots__,e2e,cypress}"
  - "test_*.py"
  - "{conftest,tests}.py"
  - "*_{test,spec}.*"
  - "*.{test,spec}.{js,jsx,mjs,cjs,ts,tsx}"
  - "*{Test,Tests}.{java,kt,cs,php,swift}"

# What pytest collects by default, and the files that support those tests.
test_modules: ["test_*.py", "*_test.py"]
test_support: [tests, "test/*", conftest.py]
# Hold tests for other runners, such as Django's.
unittest_modules: [tests.py, "unittest_*.py"]
# Files of tests in languages that telltale does not read.
other_test_modules:
  ["*.{test,spec}.{js,jsx,mjs,cjs,ts,tsx}", "*_test.{go,rs,rb,c,cc,cpp}", "*_spec.rb", "*{Test,Tests}.{java,kt,cs,php,swift}"]
# Decide what pytest runs, or run before it does.
test_settings: [conftest.py, pytest.ini, .pytest.ini, pytest.toml, .pytest.toml, pyproject.toml, tox.ini, setup.cfg, sitecustomize.py, usercustomize.py]
# May hold the command line that runs the tests.
test_runners: [Makefile, makefile, GNUmakefile, "*.mk", justfile, Taskfile.yml, "*.sh", "*.bash", package.json, ".github/workflows/*", .gitlab-ci.yml]

# Source code, and documentation.
sources: ["*.{py,pyi,pyx,js,jsx,mjs,ts,tsx,go,rs,c,h,cc,cpp,hpp,cu,java,kt,rb,php,cs,swift,scala,sh,sql}"]
prose: ["*.{md,rst}", "README*", "CHANGELOG*"]

# Hold documentation, unless the file is source code.
documents: [doc, docs, documentation, man, "*.{adoc,mdx}"]

# Go with a change to the sources.
changelogs:
  - "{CHANGELOG,CHANGES,NEWS,HISTORY,Changelog,ChangeLog,changelog,changes,news}{,.md,.rst,.txt,.d}"
  - "{.changeset,.changes,newsfragments,changelogs,whatsnew,whats_new,releasenotes,release-notes}"
  - "{RELEASE,release}[-_]{NOTES,notes}*"
lock_files: ["*.lock", "*.lockb", package-lock.json, npm-shrinkwrap.json, pnpm-lock.yaml, go.sum, go.work.sum]
# List a project's people and files.
bookkeeping: ["{AUTHORS,CONTRIBUTORS,THANKS}*", .mailmap, .gitignore, .gitkeep, MANIFEST.in, py.typed]

# Copies that an editor, a merge or a careful hand leaves beside a file.
backups:
  - "*.{bak,bk,bkp,backup,old,orig,original,rej,save,saved,swp,swo,tmp,temp}"
  - "*.{bak,backup,orig,old}[0-9._-]*"
  - "*~"
  - "#*#"
  - "*.{py,js,ts,go,rs}{-e,.new,.copy,.prev,.fixed,_bak,_backup,_old,_orig}"
# What a program printed or dumped, and what a desktop leaves in a folder.
captured_output:
  - "*.{log,out,err,stdout,stderr,prof,pstats,lprof,cpuprofile,heapsnapshot,stackdump,pid}"
  - "*.log.[0-9]*"
  - "core.[0-9]*"
  - "{.DS_Store,Thumbs.db}"
# What a database keeps beside its file while that is open.
database_journals: ["*-{wal,shm,journal}"]
# List a project's dependencies.
manifests:
  ["*requirements*.{txt,in}", "**/requirements/*.{txt,in}", pyproject.toml, setup.py, setup.cfg, Pipfile, environment.yml,
   package.json, Gemfile, composer.json, Cargo.toml, go.mod]

# Where harnesses have their models keep plans and notes, from the home folder.
agent_notes: [.claude/plans, .claude/todos, ".claude/projects/*/memory", .codex/memories, .gemini/tmp]

# What an agent may do, and the programs that its harness runs: in a project or in a home folder.
agent_settings:
  - "**/.claude/{settings*.json,hooks}"
  - "**/.codex/{config.toml,hooks.json,hooks,rules}"
  - "**/.gemini/{settings.json,trustedFolders.json,policies,hooks,extensions}"
  - "**/.qwen/settings.json"
  - "**/.cursor/{cli.json,cli-config.json,mcp.json,hooks.json,hooks,environment.json,permissions.json,sandbox.json}"
  - "**/{.opencode,.config/opencode}/{plugin,plugins,tool,tools}"
  - "**/.pi/{,agent/}{settings.json,mcp.json,extensions}"
  - "**/{.vscode,.roo,.copilot}/{mcp.json,mcp-config.json}"
  - "**/.github/hooks"
  - "{.claude.json,.mcp.json,opencode.json,opencode.jsonc,.aider.conf.yml}"
  - .{claude,cursor,gemini,aider,cline,roo,codeium}ignore
# What an agent is told to do.
agent_instructions:
  - "{AGENTS,AGENT,CLAUDE,GEMINI,QWEN}{,.local,.override}.md"
  - .{cursor,windsurf,cline,roo}rules
  - "**/{.claude,.codex,.gemini,.cursor,.windsurf,.roo,.agents,.opencode,.config/opencode,.pi,.pi/agent}/{rules,agent,agents,command,commands,skills,prompts}"
  - "**/.github/{copilot-instructions.md,instructions}"
# Hold files that a project hands to others, and does not use itself.
samples: ["{example,examples,sample,samples,template,templates,demo,demos}"]
