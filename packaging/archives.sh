# shellcheck shell=bash
# Debian ships fmt and simdjson only as shared libraries, so they are built from Debian's own sources, in the
# version of the installed headers.

ARCHIVES=$PWD/build-static/archives

# Fetches a package's source into the current folder. It keeps lists of its own, and so needs no root.
fetch_source() {
  local options=(-qq -o Dir::Etc::SourceList="$ARCHIVES/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$ARCHIVES/lists" -o Dir::Cache="$ARCHIVES/lists" -o APT::Sandbox::User="$(id -un)")
  if [[ ! -d $ARCHIVES/lists ]]; then
    mkdir -p "$ARCHIVES/lists/partial"
    # shellcheck disable=SC2016 # These are apt's own fields.
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u >"$ARCHIVES/sources.list"
    apt-get "${options[@]}" update || { rm -r "$ARCHIVES/lists" && return 1; }
  fi
  apt-get "${options[@]}" source "$1" >/dev/null
}

# archive NAME FLAGS FILE... makes libNAME.a of those files of libNAME-dev's source.
archive() (
  local source
  source=$(dpkg-query -W -f '${source:Package}=${source:Version}' "lib$1-dev")
  [[ -f $ARCHIVES/$source/done ]] && return
  say "Building a static $source"
  rm -rf "${ARCHIVES:?}/$source" "$ARCHIVES/lib$1.a"
  mkdir -p "$ARCHIVES/$source"
  cd "$ARCHIVES/$source" && fetch_source "$source" && cd ./*/ || exit
  # shellcheck disable=SC2086 # The flags are several words.
  printf '%s\n' "${@:3}" | xargs -P "$(nproc)" -n 1 g++ -std=c++17 -O2 -DNDEBUG -fstack-protector-strong -w -Iinclude $2 -c
  ar rcs "$ARCHIVES/lib$1.a" ./*.o
  touch ../done
)

build_archives() {
  archive fmt '' src/format.cc src/os.cc
  archive simdjson '-Isrc -DSIMDJSON_THREADS_ENABLED=1' src/simdjson.cpp
}
