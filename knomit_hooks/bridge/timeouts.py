"""How many seconds of silence the relay puts up with."""

CONNECT = 5.0
# Finding the branch, the handshake, a ping or a notification: no work for a healthy server.
QUICK = 10.0
# A review of a large repo takes minutes, and the client has a timeout of its own.
CALL = 600.0
# Once the input has ended: for each answer still owed, and then for ending the session.
LAST_ANSWERS = 30.0
GOODBYE = 2.0
