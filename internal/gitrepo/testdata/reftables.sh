#!/bin/sh
# Writes the samples of reftables beside this script, each with what git says of its refs. Needs git 2.47 or later.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
export GIT_CONFIG_GLOBAL=/dev/null
export GIT_AUTHOR_NAME=maintainer GIT_AUTHOR_EMAIL=maintainer@example.org
export GIT_COMMITTER_NAME=maintainer GIT_COMMITTER_EMAIL=maintainer@example.org
for format in sha1 sha256; do
  top=$(mktemp -d)
  git init -q -b main --ref-format=reftable --object-format=$format "$top/repo"
  cd "$top/repo"
  git config reftable.blockSize 512
  echo start >file
  git add file
  git commit -qm Start
  for n in $(seq 40); do git branch "topic/$n"; done
  git tag -am Note v1
  git pack-refs
  for n in 1 2 3; do echo $n >file && git stash -q; done
  git stash drop -q 'stash@{1}'
  git branch -qD topic/7
  git worktree add -q --detach ../other

  sample=$here/reftable-$format
  rm -rf "$sample"
  mkdir "$sample"
  {
    git for-each-ref --format='%(refname) %(objectname)' refs/heads refs/tags
    echo "worktrees/other/HEAD $(git rev-parse worktrees/other/HEAD)"
    git stash list --format='stash %H' | tac
  } >"$sample/want"
  (cd .git && cp -r --parents reftable worktrees/other/HEAD worktrees/other/reftable "$sample")
  cd "$here"
  rm -rf "$top"
done
