#!/bin/sh
# The least that `process` can run: it learns nothing, and draw j of every answer is 0.j.
read -r _ _ features dummies _
skip() {
    left=$1
    while [ "$left" -gt 0 ] && read -r _; do
        [ -z "$2" ] || echo "$2"
        left=$((left - 1))
    done
}
skip $((features + dummies))
echo "ready 1 draws"

while read -r request count draws _; do
    case $request in
    fit) skip "$count" && printf 'state 3\nok\n' ;;
    load) dd bs=1 count="$count" of=/dev/null status=none && echo loaded ;;
    predict)
        answer=1
        while [ "$draws" -gt 0 ]; do
            answer=0.$draws,$answer
            draws=$((draws - 1))
        done
        skip "$count" "$answer"
        ;;
    esac
done
