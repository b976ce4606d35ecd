# Rare forms of the language.
- name: a-lambda-names-two-parameters-alike
  manifest: |
    {'a' => 1}.each |$_, $_| { notify { "last ${_}": } }

- name: a-comma-before-the-first-attribute
  manifest: |
    file { '/a': , mode => '0600'; '/b':, }
    File['/b'] { , owner => 'ann' }
    File <| |> { , group => 'staff' }
    class k ($p) {}
    class { 'k':, p => 1 }

- name: a-function-beside-a-defined-type
  manifest: |
    m::site { 'a': }
    notify { m::site::label('b'): }
  files:
    modules/m/manifests/site.pp: |
      function m::site::label($name) { "site ${name}" }
      define m::site { notify { m::site::label($title): } }

- name: a-function-beside-a-class-that-is-not-loaded
  manifest: |
    notify { m::label(): }
  files:
    modules/m/manifests/init.pp: |
      class m {}
      function m::label() { 'label' }

- name: a-function-beside-a-class-outside-its-namespace
  manifest: |
    include m
  files:
    modules/m/manifests/init.pp: |
      class m {}
      function other::label() { 'label' }

- name: aliases-beside-a-class
  manifest: |
    include m, m::other
  files:
    modules/m/manifests/init.pp: |
      type Tree = Hash[String, Variant[Leaf, Tree]]
      type Leaf = Integer[1]
      class m (Optional[Tree] $tree = {'a' => {'b' => 1}}) {}
    modules/m/manifests/other.pp: |
      class m::other (Array[Leaf] $leaves = [2]) { notify { "zero: ${0 =~ Leaf}": } }

- name: nodes-that-differ-in-a-lookaround
  manifest: |
    node /^(?!db)x/ {}
    node /^(?=db)x/ {}
    node default { notify { 'neither': } }
