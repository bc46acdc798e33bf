#!/bin/sh
# The stack-trace sidecar: sh -c THIS xpk TRACE_FOLDER SIGNAL_FOLDER
#
# Prints what is added to the files of TRACE_FOLDER until the main container has ended.

seen=$( mktemp -d )
trap 'exit 0' TERM

print_news() {
  for file in "$1"/*; do
    [ -f "$file" ] || continue
    mark=$seen/${file##*/}
    old=$( cat "$mark" 2>/dev/null || echo 0 )
    new=$( wc -c <"$file" )
    [ "$new" -gt "$old" ] || continue
    tail -c "+$(( old + 1 ))" "$file" | head -c "$(( new - old ))"
    echo "$new" >"$mark"
  done
}

until [ -e "$2/stacktrace_signal" ] || [ -n "$( find "$2" -name pulse -mmin +2 )" ]; do
  print_news "$1"
  sleep 1
done
print_news "$1"
rm -r "$seen"
