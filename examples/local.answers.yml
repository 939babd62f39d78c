# Facts as files in the project, shared through git. No server is needed.
#   copier copy --defaults --data-file local.answers.yml SRC .
repo: shop
server: local
