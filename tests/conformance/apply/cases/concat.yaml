- name: order-content-and-source
  forge: [concat, stdlib]
  files:
    m/files/part: |
      from source
  setup: person ann 41001; echo old >out
  manifest: |
    concat { '/srv/t/out': owner => 'ann', group => 'ann', mode => '0640' }
    Concat::Fragment { target => '/srv/t/out' }
    concat::fragment { 'z': content => "z at the default order\n" }
    concat::fragment { 'a': content => "a at the default order\n" }
    concat::fragment { 'nine': content => "9\n", order => 9 }
    concat::fragment { 'hundred': content => '100, no newline', order => '100' }
    concat::fragment { 'sourced': source => ['puppet:///modules/m/none', 'puppet:///modules/m/part'], order => '01' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      out 0640 ann:ann 'from source\na at the default order\nz at the default order\n100, no newline9\n'

- name: numeric-order-header-and-newlines
  forge: [concat, stdlib]
  setup: echo old | tee gone kept empty >/dev/null
  manifest: |
    concat { 'by name': path => '/srv/t/out', order => numeric, warn => "# managed\n", ensure_newline => true }
    [100, 9, 10].each |$n| { concat::fragment { "f${n}": target => 'by name', content => "${n}", order => $n } }
    concat::fragment { 'by path': target => '/srv/t/out', content => "by path\n", order => 50 }
    concat { '/srv/t/gone': ensure => absent }
    concat { '/srv/t/kept': replace => false }
    concat::fragment { 'unused': target => '/srv/t/kept', content => 'x' }
    concat { ['/srv/t/empty', '/srv/t/new-empty']: }
    concat::fragment { 'orphan': target => '/srv/t/no-such', content => 'x' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      empty 0644 root:root ''
      kept 0644 root:root 'old\n'
      new-empty 0644 root:root ''
      out 0644 root:root '# managed\n9\n10\nby path\n100\n'

- name: notifies-validates-and-survives-purge
  forge: [concat, stdlib]
  setup: mkdir d; touch d/stray; echo 'ok old' >checked
  manifest: |
    exec { 'reload': command => '/usr/bin/mark reload $(cat /srv/t/d/out)', refreshonly => true, subscribe => Concat['/srv/t/d/out'] }
    concat { '/srv/t/d/out': }
    concat::fragment { 'a': target => '/srv/t/d/out', content => "a\n" }
    file { '/srv/t/d': ensure => directory, recurse => true, purge => true }
    concat { '/srv/t/checked': validate_cmd => '/usr/bin/grep -q ^ok %' } -> exec { '/usr/bin/mark after invalid': }
    concat::fragment { 'bad': target => '/srv/t/checked', content => "bad\n" }
  observe: show; log
  expect:
    exits: [6, 4]
    state: |
      checked 0644 root:root 'ok old\n'
      d/ 0755 root:root
      d/out 0644 root:root 'a\n'
      log: reload a

- name: concat-10-plain-file
  fails: The agent does not implement create_empty_file, which newer concat sets
  files:
    concat/metadata.json: '{"name": "puppetlabs-concat", "version": "10.0.0", "author": "example", "license": "MIT", "source": "https://git.example.test/concat", "dependencies": []}'
    concat/manifests/init.pp: |
      # A stand-in. As concat has since 7.4, it always passes create_empty_file on.
      define concat (Boolean $create_empty_file = true) {
        concat_file { $name: path => $name, create_empty_file => $create_empty_file }
      }
    concat/manifests/fragment.pp: |
      define concat::fragment (String $target, String $content) {
        concat_fragment { $name: target => $target, content => $content, order => '10' }
      }
    concat/lib/puppet/type/concat_fragment.rb: |
      Puppet::Type.newtype(:concat_fragment) { %i[name target content order].each { |word| newparam(word) } }
    concat/lib/puppet/type/concat_file.rb: |
      Puppet::Type.newtype(:concat_file) do
        newparam(:path, namevar: true)
        newparam(:create_empty_file)
        def generate
          text = catalog.resources.select { |part| part.type == :concat_fragment && part[:target] == self[:path] }.map { |part| part[:content] }.join
          wanted = text.empty? && !self[:create_empty_file] ? { ensure: :absent } : { ensure: :file, content: text }
          [Puppet::Type.type(:file).new(path: self[:path], **wanted)]
        end
      end
  manifest: |
    concat { '/srv/t/motd': }
    concat::fragment { 'hello': target => '/srv/t/motd', content => "hello\n" }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      motd 0644 root:root 'hello\n'
