"""How long the relay waits, in seconds. Each limit covers a whole request, reply and all."""

CONNECT = 5.0
# The handshake, a ping, a notification or the list of tools: no work for a healthy server.
QUICK = 10.0
# A review of a large repo takes minutes, and the client has a timeout of its own.
CALL = 600.0
# Once the input has ended: for each answer still owed, and then for ending the session.
LAST_ANSWERS = 30.0
GOODBYE = 2.0
# Between attempts to reach a server that was down at the start.
FIRST_RETRY = 0.5
LONGEST_RETRY = 5.0
# How long a repo's agent branch is taken to be the one that was looked up.
BRANCH_TRUSTED = 5.0
