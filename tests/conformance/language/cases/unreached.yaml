# What Puppet parses and cannot evaluate is an error only when it is reached.
- name: a-string-as-a-resource-type-not-reached
  manifest: |
    if false {
      'file' { '/a': }
    }
    notify { 'went on': }

- name: a-string-as-a-resource-type-reached
  manifest: |
    'file' { '/a': }

- name: a-virtual-resource-of-a-variable-type-not-reached
  manifest: |
    if false {
      @$kind { '/a': }
    }
    notify { 'went on': }

- name: a-virtual-resource-of-a-variable-type-reached
  manifest: |
    @$kind { '/a': }

- name: a-class-collector-beside-an-arrow-not-reached
  manifest: |
    if false {
      Class <| |> -> File <| |>
    }
    notify { 'went on': }

- name: a-class-collector-beside-an-arrow-reached
  manifest: |
    Class <| |> -> File <| |>

- name: a-required-parameter-after-an-optional-one-not-reached
  manifest: |
    if false {
      [1].each |$a = 1, $b| { notice($b) }
    }
    notify { 'went on': }

- name: a-required-parameter-after-an-optional-one-reached
  manifest: |
    [1].each |$a = 1, $b| { notice($b) }

- name: a-query-that-is-one-word
  manifest: |
    if false {
      User <| admins |>
      User <| $wanted and title == 'a' |>
    }
    notify { 'went on': }

- name: a-function-that-is-never-called
  manifest: |
    function odd($a = 1, $b) { $b }
    notify { 'went on': }
