# A lens over several repos, on a server that the team shares.
#   copier copy --defaults --data-file lens.answers.yml SRC .
lens: storefront
server: https://knomit.example.com
