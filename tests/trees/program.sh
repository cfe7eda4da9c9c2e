#!/bin/sh
# A model for the tests of `process`: it remembers the first row's outcome, and adds the last
# dummy to it. usage: program.sh FAULT NOTES, where NOTES gets the ids of its processes.
fault=$1
echo $$ >>"$2"

read -r _ _ features dummies _
for _ in $(seq $((features + dummies))); do read -r name && echo "$name" >>"$2.names"; done
[ "$fault" = version ] && echo "ready 2 point"
echo "ready 1 point"

while read -r request count _; do
    echo "working on $request" >&2
    case $request/$fault in
    fit/exit) echo "no convergence" >&2 && exit 3 ;;
    fit/crash) kill -KILL $$ ;;
    fit/hang) sleep 600 & echo $! >>"$2" && wait ;;
    fit/chatter) echo "epoch 1" ;;
    fit/flood) exec cat /dev/zero ;;
    fit/short) echo "state 99999999999" && exit ;;
    esac
    case $request in
    fit)
        read -r row
        for _ in $(seq 2 "$count"); do read -r _; done
        outcome=${row##*,}
        printf 'state %d\n%s\n' $((${#outcome} + 1)) "$outcome"
        ;;
    load) read -r outcome && echo loaded ;;
    predict)
        for _ in $(seq "$count"); do
            read -r row
            case $fault in
            nan) echo "nan,1" ;;
            narrow) echo "$outcome" ;;
            *) echo "$((outcome + ${row##*,})), 1" ;;
            esac
        done
        ;;
    esac
done
