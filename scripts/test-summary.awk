# SPDX-License-Identifier: MIT OR GPL-2.0-only
# Lists, from CTest's LastTest.log, what CTest's own summary leaves out: the cases that were skipped
# inside a test that ran, and the tests that had a second run.

function note(text) { pending = pending "\t" test ": " text "\n" }

/^[0-9]+\/[0-9]+ Test: / { test = $3 }

# This summary, printed by a test that runs the tests in a clean root
/^Skipped cases:$/ { inner = 1; next }
inner && /^\t/ { note(substr($0, 2)); next }
{ inner = 0 }
/^[^ ]+ was run again: / { print test ": " $0 }

# GoogleTest
/^\[  SKIPPED \] .* ms\)$/ { note($4) }

# unittest -v, where a case's own output may come between its name and its verdict
/ \.\.\. / { name = $1 }
match($0, /skipped ['"].*['"]$/) { note(name " " substr($0, RSTART)) }

/^Run again: / { print test " was run again: " substr($0, 12) }

/^Skip regular expression found/ { pending = "" }
/^".*" end time: / { list = list pending; pending = "" }
END { if (list) printf "\nSkipped cases:\n%s", list }
