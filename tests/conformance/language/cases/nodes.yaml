- name: exact-name
  manifest: |
    node default { notify { 'default': } }
    node /web/ { notify { 'regex': } }
    node 'web01.example.test' { notify { 'exact': } }
    node 'db01.example.test' { fail('unreached') }

- name: default-node
  manifest: |
    node 'db01.example.test' { notify { 'db': } }
    node default { notify { 'default': message => [$title, $name] } }

- name: list-of-names
  manifest: |
    node 'db01.example.test', /^cache/, "web01.example.test", { notify { 'listed': message => $title } }

- name: bare-name
  manifest: |
    node web01.example.test { notify { 'bare': } }

- name: names-ignore-case
  manifest: |
    node 'WEB01.Example.Test' { notify { 'matched': } }
    node default { notify { 'default': } }

- name: short-name-does-not-match
  manifest: |
    node 'web01' { notify { 'short': } }
    node 'web01.example' { notify { 'partial': } }
    node default { notify { 'default': } }

- name: regex-with-captures
  manifest: |
    node /^(web|db)(\d+)\./ { notify { 'r': message => [$0, $1, $2, $title] } }
    node default { notify { 'default': } }

- name: first-matching-regex
  manifest: |
    node /^db/ { notify { 'db': } }
    node /example/ { notify { 'first': } }
    node /^web01\.example\.test$/ { notify { 'second': } }

- name: node-runs-after-top-scope
  manifest: |
    notify { 'before': }
    node default { notify { 'node': message => $late } }
    $late = 'seen'
    notify { 'after': }

- name: no-matching-node
  mentions: [web01.example.test]
  manifest: |
    node 'db01.example.test' { }
    notify { 'top': }

- name: node-defined-twice
  mentions: [db01.example.test]
  manifest: |
    node 'db01.example.test' { }
    node 'db01.example.test' { }
    node default { }

- name: nodes-in-other-files
  node: db-2.example.test
  manifest: |
    node default { notify { 'default': } }
  files:
    manifests/nodes/db.pp: |
      node /^db-\d+/ { include db }
      class db { notify { 'db': } }

# The name of a node definition whose pattern looks around.
- name: node-regex-with-lookahead-alone
  manifest: |
    node /^(?!db).*\.example\.test$/ { notify { 'other': } }
