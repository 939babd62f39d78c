# One repo, on a server that each person runs on their own machine.
#   copier copy --defaults --data-file repo.answers.yml SRC .
repo: shop
server: auto
