#!/bin/sh
# Makes a small built tree in $1, with one of each fault that scripts/check-layers looks for.
set -eu
mkdir -p "$1"
cd "$1"
mkdir -p core/base core/run sdk/nn plugins/models/trees/bart build/libcore.a.p

echo 'void low(void);' >core/base/low.h
echo 'void high(void);' >core/run/high.h
printf '#include "run/high.h"\nvoid low(void) { high(); }\n' >core/base/low.c
printf '#include "base/low.h"\nvoid high(void) { low(); }\n' >core/run/high.c
echo '#include "base/low.h"' >sdk/nn/tape.h
printf '#include <nn/tape.h>\n#include "trees/bins.h"\n' >plugins/models/lone.c
echo '#include "../bins.h"' >plugins/models/trees/bart/bart.c
touch plugins/models/trees/bins.h core/stray.c

cd build
cc -c -I../core ../core/base/low.c -o libcore.a.p/low.o
cc -c -I../core ../core/run/high.c -o libcore.a.p/high.o
cat >compile_commands.json <<END
[{"directory": "$PWD", "file": "../core/base/low.c", "output": "libcore.a.p/low.o"},
 {"directory": "$PWD", "file": "../core/run/high.c", "output": "libcore.a.p/high.o"}]
END
