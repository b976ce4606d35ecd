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
  fails: An ini_setting with several values is refused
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
