# Works with stock Copier and without --trust, so it has no tasks, migrations or extensions.
# Read "Change the template" in CONTRIBUTING.md first:
# some edits here delete users' files.

_min_copier_version: "9.11.3"
_subdirectory: template

_external_data:
  answers: "{{ _copier_conf.answers_file }}"

# An update also applies these patterns to the previous version of the template, with that
# version's values, so `withheld` must keep its name and its shape.
_exclude:
  - /_parts
  - .DS_Store
  - "*~"
  - "{{ '/.claude/' if '.claude' in withheld[_copier_operation] }}"
  - "{{ '/.claude/skills/' if '.claude/skills' in withheld[_copier_operation] }}"
  - "{{ '/.claude/commands/' if '.claude/commands' in withheld[_copier_operation] }}"
  - "{{ '/.claude/settings.json' if '.claude/settings.json' in withheld[_copier_operation] }}"
  - "{{ '/.claude/settings.json.knomit' if '.claude/settings.json.knomit' in withheld[_copier_operation] }}"
  - "{{ '/.mcp.json' if '.mcp.json' in withheld[_copier_operation] }}"
  - "{{ '/.mcp.json.knomit' if '.mcp.json.knomit' in withheld[_copier_operation] }}"
  - "{{ '/CLAUDE.md' if 'CLAUDE.md' in withheld[_copier_operation] }}"
  - "{{ '/CLAUDE.md.knomit-block' if 'CLAUDE.md.knomit-block' in withheld[_copier_operation] }}"

# While rendering, this guards the user's files a second time. Afterwards, it decides whether
# Copier merges CLAUDE.md; values can be undefined by then, which must mean that it does not.
_skip_if_exists:
  - /.mcp.json
  - /.claude/settings.json
  - "{{ 'CLAUDE.md' if _copier_phase == 'render' or not refresh_in_place }}"

_message_after_copy: "{% set operation = 'copy' %}{% include 'template/_parts/report.jinja' %}"
_message_after_update: "{% set operation = 'update' %}{% include 'template/_parts/report.jinja' %}"

# --- What the project holds. Worked out before anything is written, and never stored. ---

present:
  type: json
  when: false
  default: "{% include 'template/_parts/present.jinja' %}"

# The answers of the last run, or nothing if this template has not been here.
saved:
  type: json
  when: false
  default: >-
    {% set found = _external_data.answers if _copier_conf.answers_file | string in present else {} %}
    {{ (found if found is mapping and 'knomit_setup' in found else {}) | to_json }}

# An update renders the old and the new template into empty folders, to compare them. It hands
# the stored answers to those runs as data.
is_comparison:
  type: bool
  when: false
  default: "{{ 'knomit_setup' in _copier_conf.data and _copier_conf.quiet and not present }}"

# Copier would overwrite another template's answers without a word. Validating a default is the
# one way for a template to refuse.
answers_file_is_free:
  type: str
  when: "{{ _copier_conf.answers_file | string in present and not saved }}"
  default: "no"
  validator: >-
    {{ _copier_conf.answers_file }} belongs to another template;
    add `-a .copier-answers.knomit.yml` to this command and to every `copier update`

# --- The questions. They are asked once; `-d NAME=VALUE` changes an answer later. ---

is_asking:
  type: bool
  when: false
  default: >-
    {{ not (saved or is_comparison or _copier_conf.data.get('lens') or 'repo' in _copier_conf.data) }}

lens:
  type: str
  help: Which knomit lens should this project use? Leave it empty to use a single repo.
  when: "{{ is_asking or 'lens' in _copier_conf.data }}"
  default: "{{ '' if _copier_conf.data.get('repo') else saved.get('lens', '') }}"
  validator: >-
    {% from 'template/_parts/rules.jinja' import check_lens with context %}
    {{ check_lens(lens) if lens or (_knomit_hooks is defined and 'lens' in _copier_conf.data) }}

repo:
  type: str
  help: Which knomit repo should this project use?
  when: "{{ 'repo' in _copier_conf.data or not (lens or saved.get('repo') or is_comparison) }}"
  # A default is validated before the prompt appears, so a person is offered only a valid one.
  # On a server a guess could be another team's repo. A local store is this project's alone.
  default: >-
    {% from 'template/_parts/rules.jinja' import folder, likely_server, suggestion with context -%}
    {% set may_guess = not _copier_conf.defaults or likely_server(lens) == 'local' -%}
    {{ '' if lens else saved.get('repo') or (suggestion if may_guess else folder) }}
  validator: >-
    {% from 'template/_parts/rules.jinja' import check_repo with context %}
    {{ check_repo(repo) }}

server:
  type: str
  help: >-
    Where are the facts kept? `local` keeps them as files in this project. Or give a knomit
    server's URL, or `auto` to look up a server on each person's machine.
  when: "{{ is_asking or 'server' in _copier_conf.data }}"
  default: >-
    {% from 'template/_parts/rules.jinja' import likely_server with context -%}
    {{ likely_server(lens) }}
  validator: >-
    {% from 'template/_parts/rules.jinja' import check_server with context %}
    {{ check_server(server) if server and server != 'auto' }}

# The entry's last argument, which is also what is stored. With none, the address is looked up.
address:
  type: str
  when: false
  default: "{{ server if server != 'auto' }}"

bridge:
  type: str
  help: Which command relays MCP to the server?
  when: "{{ 'bridge' in _copier_conf.data }}"
  default: "{{ saved.get('bridge', 'knomit-bridge') }}"
  validator: >-
    {% from 'template/_parts/rules.jinja' import check_bridge with context %}
    {{ check_bridge(bridge) }}

# --- What this run writes. ---

# Stored in the answers file as `knomit_setup`.
setup:
  type: json
  when: false
  default: "{% include 'template/_parts/setup.jinja' %}"

# The template cannot read CLAUDE.md. It takes a plain file with no companion to hold the block.
# Windows line ends would make every line of the block a conflict.
refresh_in_place:
  type: bool
  when: false
  default: >-
    {{ saved and setup.block_is_mergeable and _copier_conf.os != 'windows'
    and present.get('CLAUDE.md') == 'file' and 'CLAUDE.md.knomit-block' not in present
    and setup.digests['CLAUDE.md'] != saved.knomit_setup.digests.get('CLAUDE.md') or false }}

# For `copy` and for `update`, the paths that are not rendered.
withheld:
  type: json
  when: false
  default: "{% include 'template/_parts/withheld.jinja' %}"
