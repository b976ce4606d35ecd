- name: set-add-remove
  forge: [inifile, stdlib]
  setup: |
    printf '%s\n' '; a note' 'top = 1' '' '[one]' 'a=old' 'gone = 1' '' '[two]' '  b = 2' '  # c = example' '  d = 4' >conf
  manifest: |
    Ini_setting { ensure => present, path => '/srv/t/conf' }
    ini_setting { 'change': section => 'one', setting => 'a', value => 'new' }
    ini_setting { 'add': section => 'one', setting => 'n', value => 5 }
    ini_setting { 'remove': ensure => absent, section => 'one', setting => 'gone' }
    ini_setting { 'by its comment': section => 'two', setting => 'c', value => 'x y' }
    ini_setting { 'new section': section => 'three', setting => 'e', value => true }
    ini_setting { 'global': setting => 'top2', value => '' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      conf 0644 root:root '; a note\ntop = 1\ntop2 = \n\n[one]\na=new\nn = 5\n\n[two]\n  b = 2\n  # c = example\n  c = x y\n  d = 4\n\n[three]\ne = true\n'

- name: new-file-separator-and-subsetting
  forge: [inifile, stdlib]
  setup: echo 'ARGS="-Xmx1g -Xms1g -server"' >vars
  manifest: |
    ini_setting { 'a': path => '/srv/t/new', section => 's', setting => 'a', value => '1', key_val_separator => ': ' }
    ini_setting { 'b': path => '/srv/t/braces', section => 's', setting => 'b', value => '2', section_prefix => '<', section_suffix => '>' }
    Ini_subsetting { path => '/srv/t/vars', section => '', setting => 'ARGS', key_val_separator => '=', quote_char => '"' }
    ini_subsetting { 'change': ensure => present, subsetting => '-Xmx', value => '2g' }
    ini_subsetting { 'remove': ensure => absent, subsetting => '-Xms' }
    ini_subsetting { 'add': ensure => present, subsetting => '-Dx=', value => 'y' }
  observe: show; log
  expect:
    exits: [2, 0]
    state: |
      braces 0644 root:root '<s>\nb = 2\n'
      new 0644 root:root '[s]\na: 1\n'
      vars 0644 root:root 'ARGS="-Xmx2g -server -Dx=y"\n'

- name: newer-inifile-several-values
  files:
    inifile/metadata.json: '{"name": "puppetlabs-inifile", "version": "6.3.1", "author": "example", "license": "MIT", "source": "https://git.example.test/inifile", "dependencies": []}'
    inifile/lib/puppet/type/ini_setting.rb: |
      # A stand-in, for files of one section. As in the newest inifile, a setting has as many lines as it has values.
      Puppet::Type.newtype(:ini_setting) do
        ensurable
        %i[name path section setting].each { |word| newparam(word) }
        newproperty(:value, array_matching: :all)
      end
    inifile/lib/puppet/provider/ini_setting/ruby.rb: |
      Puppet::Type.type(:ini_setting).provide(:ruby) do
        def parts = File.readlines(resource[:path]).partition { |line| line.start_with?("#{resource[:setting]} = ") }
        def value = parts.first.map { |line| line.chomp.split(' = ', 2).last }
        def exists? = value.any?
        def create = self.value = resource[:value]
        def destroy = self.value = []
        def value=(wanted)
          File.write(resource[:path], (parts.last + wanted.map { |one| "#{resource[:setting]} = #{one}\n" }).join)
        end
      end
  setup: printf '[Service]\nUser = app\n' >unit.ini
  manifest: |
    ini_setting { 'env': ensure => present, path => '/srv/t/unit.ini', section => 'Service', setting => 'Environment', value => ['A=1', 'B=2'] }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      unit.ini 0644 root:root '[Service]\nUser = app\nEnvironment = A=1\nEnvironment = B=2\n'

- name: every-attribute-of-a-setting
  forge: [inifile, stdlib]
  flags: [--show_diff]
  prints: ['{md5}c81e728d9d4c2f636f067f89cc14862c']
  never_prints: [hidden-text]
  setup: |
    for name in new-section section-only no-force indent indent-char commented trailing global md5 hidden array boolean no-value; do
      printf '[s]\n  a = 1  \n  ; c = 0\n   b=x = y\n\n' >$name
    done
    printf 'UMASK\t022\nMAIL  /var/mail\n' >spaces; printf '<s>\na: 1\n' >prefix
  manifest: |
    $settings = {
      'new-section' => { section => 't' },
      'section-only' => { section => 't', setting => undef, value => undef, force_new_section_creation => false },
      'no-force' => { section => 't', force_new_section_creation => false },
      'indent' => { setting => 'n', indent_width => 4 },
      'indent-char' => { setting => 'n', indent_char => "\t" },
      'commented' => { setting => 'c', key_val_separator => '=' },
      'trailing' => { value => ' 1 ' },
      'global' => { section => undef },
      'md5' => { show_diff => md5 },
      'hidden' => { show_diff => false, value => 'hidden-text' },
      'array' => { value => ['first', 'second'] },
      'boolean' => { setting => 'b', value => false },
      'no-value' => { setting => 'n', value => undef },
      'spaces' => { section => '', setting => 'UMASK', key_val_separator => ' ' },
      'prefix' => { section_prefix => '<', section_suffix => '>', key_val_separator => ': ' },
    }
    $settings.each |$name, $attributes| { ini_setting { $name: * => { path => "/srv/t/${name}", section => 's', setting => 'a', value => 2 } + $attributes } }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      array 0644 root:root '[s]\n  a = first\n  ; c = 0\n   b=x = y\n\n'
      boolean 0644 root:root '[s]\n  a = 1  \n  ; c = 0\n   b=false\n\n'
      commented 0644 root:root '[s]\n  a = 1  \n  ; c = 0\n  c=2\n   b=x = y\n\n'
      global 0644 root:root 'a = 2\n\n[s]\n  a = 1  \n  ; c = 0\n   b=x = y\n\n'
      hidden 0644 root:root '[s]\n  a = hidden-text\n  ; c = 0\n   b=x = y\n\n'
      indent 0644 root:root '[s]\n  a = 1  \n  ; c = 0\n   b=x = y\n    n = 2\n\n'
      indent-char 0644 root:root '[s]\n  a = 1  \n  ; c = 0\n   b=x = y\n\t\tn = 2\n\n'
      md5 0644 root:root '[s]\n  a = 2\n  ; c = 0\n   b=x = y\n\n'
      new-section 0644 root:root '[s]\n  a = 1  \n  ; c = 0\n   b=x = y\n\n\n[t]\na = 2\n'
      no-force 0644 root:root '[s]\n  a = 1  \n  ; c = 0\n   b=x = y\n\n'
      no-value 0644 root:root '[s]\n  a = 1  \n  ; c = 0\n   b=x = y\n  n = \n\n'
      prefix 0644 root:root '<s>\na: 2\n'
      section-only 0644 root:root '[s]\n  a = 1  \n  ; c = 0\n   b=x = y\n\n\n[t]\n'
      spaces 0644 root:root 'UMASK\t022\nMAIL  /var/mail\nUMASK 2\n'
      trailing 0644 root:root '[s]\n  a = 1\n  ; c = 0\n   b=x = y\n\n'

- name: only-on-a-refresh
  forge: [inifile, stdlib]
  setup: printf '[s]\na = 1\nb = 1\nc = 1\nd = 1\n' >f
  manifest: |
    Ini_setting { path => '/srv/t/f', section => 's', refreshonly => true }
    file { '/srv/t/trigger': content => 'x' } ~> ini_setting { 'a': setting => 'a', value => 2; 'b': setting => 'b', ensure => absent; 'd': setting => 'd'; 'e': setting => 'e', value => 2 }
    ini_setting { 'c': setting => 'c', value => 2 }
  observe: show f
  expect:
    exits: [2, 0]
    state: |
      f 0644 root:root '[s]\na = 2\nc = 1\nd = \ne = 2\n'

- name: a-section-that-is-emptied
  flaps: true
  forge: [inifile, stdlib]
  setup: printf '[s]\na = 1\n[t]\na = 1\n\n[u]\n# nothing\n' >f
  manifest: |
    ini_setting { default: path => '/srv/t/f', ensure => absent; 's': section => 's', setting => 'a'; 't': section => 't', setting => 'a'; 'u': section => 'u' }
  observe: show
  expect:
    exits: [2, 2]
    state: |
      f 0644 root:root '[t]\n\n[u]\n# nothing\n'

- name: every-attribute-of-a-subsetting
  forge: [inifile, stdlib]
  flags: [--show_diff]
  never_prints: [hidden-text]
  setup: |
    for name in start end before after missing index negative update hidden exact remove remove-exact new; do printf '[s]\nA="-a1 -bb  -c"\n' >$name; done
    printf '[s]\nA: a=1,b=2, c=3\n' >separators; for name in emptied emptied-anyway; do printf '[s]\nA = -n\nB = 1\n' >$name; done; printf "[s]\nA = '-n'\n" >quotes-stay
  manifest: |
    $settings = {
      'start' => { insert_type => start },
      'end' => { insert_type => end, value => '1' },
      'before' => { insert_type => before, insert_value => '-b' },
      'after' => { insert_type => after, insert_value => '-b' },
      'missing' => { insert_type => after, insert_value => '-z' },
      'index' => { insert_type => index, insert_value => 1 },
      'negative' => { insert_type => index, insert_value => '-2' },
      'update' => { subsetting => '-a', value => '2', show_diff => md5 },
      'hidden' => { subsetting => '-a', value => 'hidden-text', show_diff => false },
      'exact' => { subsetting => '-b', use_exact_match => true },
      'remove' => { subsetting => '-b', ensure => absent },
      'remove-exact' => { subsetting => '-b', ensure => absent, use_exact_match => true },
      'new' => { setting => 'B', quote_char => "'" },
      'separators' => { key_val_separator => ': ', subsetting_separator => ', ', subsetting_key_val_separator => '=', subsetting => 'b', value => '9' },
      'emptied' => { ensure => absent, delete_if_empty => true },
      'emptied-anyway' => { ensure => absent, delete_if_empty => false },
      'quotes-stay' => { ensure => absent, delete_if_empty => true },
    }
    $settings.each |$name, $attributes| { ini_subsetting { $name: * => { path => "/srv/t/${name}", section => 's', setting => 'A', subsetting => '-n' } + $attributes } }
  observe: show
  expect:
    exits: [2, 0]
    state: |
      after 0644 root:root '[s]\nA="-a1 -bb -n -c"\n'
      before 0644 root:root '[s]\nA="-a1 -n -bb -c"\n'
      emptied 0644 root:root '[s]\nB = 1\n'
      emptied-anyway 0644 root:root '[s]\nB = 1\n'
      end 0644 root:root '[s]\nA="-a1 -bb -c -n1"\n'
      exact 0644 root:root '[s]\nA="-a1 -bb -c -b"\n'
      hidden 0644 root:root '[s]\nA="-ahidden-text -bb -c"\n'
      index 0644 root:root '[s]\nA="-a1 -n -bb -c"\n'
      missing 0644 root:root '[s]\nA="-a1 -bb -c -n"\n'
      negative 0644 root:root '[s]\nA="-a1 -bb -n -c"\n'
      new 0644 root:root '[s]\nA="-a1 -bb  -c"\nB = \'-n\'\n'
      quotes-stay 0644 root:root "[s]\nA = ''\n"
      remove 0644 root:root '[s]\nA="-a1 -c"\n'
      remove-exact 0644 root:root '[s]\nA="-a1 -bb  -c"\n'
      separators 0644 root:root '[s]\nA: a=1, b=9, c=3\n'
      start 0644 root:root '[s]\nA="-n -a1 -bb -c"\n'
      update 0644 root:root '[s]\nA="-a2 -bb -c"\n'
