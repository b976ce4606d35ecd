- name: list-ordered-list-and-key-value
  puppet: 8
  files:
    demo/lib/puppet/type/club.rb: |
      require 'puppet/property/list'
      require 'puppet/property/ordered_list'
      require 'puppet/property/keyvalue'
      Puppet::Type.newtype(:club) do
        newparam(:name, namevar: true)
        %i[membership key_value_membership].each { |switch| newparam(switch) { newvalues :inclusive, :minimum } }
        newproperty(:members, parent: Puppet::Property::List)
        newproperty(:queue, parent: Puppet::Property::OrderedList) { def delimiter = ' ' }
        newproperty(:rules, parent: Puppet::Property::KeyValue)
      end
    demo/lib/puppet/provider/club/files.rb: |
      Puppet::Type.type(:club).provide(:files) do
        def stored(key) = File.exist?("/srv/t/#{name}.#{key}") ? File.read("/srv/t/#{name}.#{key}").chomp : :absent
        def members = stored('members')
        def queue = stored('queue')
        def rules = stored('rules').then { |text| text == :absent ? text : text.split.to_h { |pair| pair.split('=') }.transform_keys(&:to_sym) }
        %w[members queue].each { |key| define_method("#{key}=") { |text| File.write("/srv/t/#{name}.#{key}", "#{text}\n") } }

        def rules=(table)
          system('mark', name, table.inspect)
          File.write("/srv/t/#{name}.rules", "#{table.compact.map { |pair| pair.join('=') }.join(' ')}\n")
        end
      end
  setup: for c in open strict; do echo zed,amy >$c.members; echo 'c a' >$c.queue; echo 'age=1 fee=2' >$c.rules; done
  manifest: |
    Club { members => ['bob', 'amy'], queue => ['b', 'a'] }
    club { 'open': rules => ['fee=3', 'hat=no'] }
    club { 'strict': rules => { 'fee' => 3 }, membership => inclusive, key_value_membership => inclusive }
    club { 'new': }
  observe: grep '' *; log
  expect:
    exits: [2, 0]
    state: |
      new.members:amy,bob
      new.queue:b a
      open.members:amy,bob,zed
      open.queue:b a c
      open.rules:age=1 fee=3 hat=no
      strict.members:amy,bob
      strict.queue:b a
      strict.rules:fee=3
      log: open {:age=>"1", :fee=>"3", :hat=>"no"}
      log: strict {:age=>nil, :fee=>"3"}

- name: a-modules-exec-provider
  puppet: 8
  files:
    demo/lib/puppet/provider/exec/loud.rb: |
      Puppet::Type.type(:exec).provide(:loud, parent: :posix) do
        def run(command, check = false) = super(['/bin/sh', '-c', "mark #{check ? 'check' : 'run'} in $PWD with $WORD; #{command}"], check)
        def validatecmd(_command) = true
      end
    demo/lib/puppet/provider/exec/inline.rb: |
      require 'puppet/provider/exec'
      Puppet::Type.type(:exec).provide(:inline, parent: Puppet::Provider::Exec) do
        def checkexe(_command); end
        def validatecmd(_command) = true
        def run(command, check = false) = super([RbConfig.ruby, '-e', command], check)
      end
  manifest: |
    Exec { provider => loud, path => ['/usr/bin', '/bin'], cwd => '/srv/t', environment => 'WORD=hi' }
    exec { 'touch one': creates => '/srv/t/one', umask => '077' }
    ~> exec { 'touch refreshed': refreshonly => true }
    exec { 'touch two; exit 3': unless => 'test -e two', returns => [0, 3] }
    exec { 'touch never': onlyif => ['true', 'false'] }
    exec { 'echo the words $((6 * 7)); exit 1': tries => 2, unless => 'test -e calm' }
    exec { 'File.write("three", ENV["WORD"])': provider => inline, creates => '/srv/t/three' }
    exec { 'touch native': provider => shell, creates => '/srv/t/native' }
  between: touch calm
  observe: show; log
  prints: [the words 42]
  expect:
    exits: [6, 0]
    state: |
      native 0644 root:root ''
      one 0600 root:root ''
      refreshed 0644 root:root ''
      three 0644 root:root 'hi'
      two 0644 root:root ''
      log: run in /srv/t with hi
      log: run in /srv/t with hi
      log: check in /srv/t with hi
      log: run in /srv/t with hi
      log: check in /srv/t with hi
      log: check in /srv/t with hi
      log: check in /srv/t with hi
      log: run in /srv/t with hi
      log: run in /srv/t with hi
    second_state: |
      calm 0644 root:root ''
      native 0644 root:root ''
      one 0600 root:root ''
      refreshed 0644 root:root ''
      three 0644 root:root 'hi'
      two 0644 root:root ''
      log: run in /srv/t with hi
      log: run in /srv/t with hi
      log: check in /srv/t with hi
      log: run in /srv/t with hi
      log: check in /srv/t with hi
      log: check in /srv/t with hi
      log: check in /srv/t with hi
      log: run in /srv/t with hi
      log: run in /srv/t with hi
      log: check in /srv/t with hi
      log: check in /srv/t with hi
      log: check in /srv/t with hi
      log: check in /srv/t with hi

- name: a-child-of-gem
  puppet: 8
  files:
    demo/lib/puppet/provider/package/app_gem.rb: |
      require 'puppet/provider/package/gem'
      Puppet::Type.type(:package).provide(:app_gem, parent: :gem) do
        has_feature :versionable, :install_options
        commands gemcmd: '/usr/bin/appgem'
        def self.provider_command = command(:gemcmd)
      end
  setup: |
    printf '#!/bin/sh\nGEM_HOME=/srv/t/gems GEM_PATH=/srv/t/gems exec gem "$@"\n' >/usr/bin/appgem; chmod 755 /usr/bin/appgem
    for n in bk-new bk-old; do
      echo "Gem::Specification.new('$n', '1.2.0') { |s| s.summary = s.author = 'x' }" >$n.gemspec; gem build -q $n.gemspec >/dev/null 2>&1
    done
    appgem install --local --no-document bk-old-1.2.0.gem >/dev/null
  manifest: |
    package { 'bk-new': ensure => '1.2.0', provider => app_gem, source => '/srv/t/bk-new-1.2.0.gem', install_options => '--local' }
    package { 'bk-old': ensure => absent, provider => app_gem }
  observe: ls gems/specifications
  expect:
    exits: [2, 0]
    state: |
      bk-new-1.2.0.gemspec

- name: a-modules-user-and-group-providers
  puppet: 8
  files:
    demo/lib/puppet/provider/user/roster.rb: |
      Puppet::Type.type(:user).provide(:roster) do
        has_features :manages_shell, :manages_passwords
        def file(key) = "/srv/t/user.#{name}.#{key}"
        def exists? = File.exist?(file('uid'))
        def delete = File.delete(*Dir[file('*')])
        def create = %i[uid shell groups password].each { |key| send("#{key}=", resource.should(key)) }
        def uid = File.read(file('uid')).to_i
        %i[shell groups password].each { |key| define_method(key) { File.exist?(file(key)) ? File.read(file(key)).chomp : :absent } }
        %i[uid shell groups password].each { |key| define_method("#{key}=") { |value| File.write(file(key), "#{value}\n") } }
      end
    demo/lib/puppet/provider/group/roster.rb: |
      Puppet::Type.type(:group).provide(:roster) do
        has_features :manages_members
        defaultfor kernel: :linux
        def exists? = File.exist?("/srv/t/group.#{name}")
        def create = self.members = resource[:members]
        def members = File.read("/srv/t/group.#{name}").split
        def members=(names)
          File.write("/srv/t/group.#{name}", "#{names.join(' ')}\n")
        end
      end
  setup: echo 5 >user.gone.uid; echo 7 >user.old.uid; echo zoo >user.old.groups; echo x >user.old.password
  manifest: |
    User { provider => roster }
    user { 'new': ensure => present, uid => '901', shell => '/bin/sh', groups => ['b', 'a'], password => 'walnut-1' }
    user { 'old': uid => 8, groups => 'a', password => 'walnut-2' }
    user { 'gone': ensure => absent }
    group { 'a': ensure => present, members => ['new', 'old'] }
  observe: grep '' *; getent group a || true
  never_prints: [walnut]
  expect:
    exits: [2, 0]
    state: |
      group.a:new old
      user.new.groups:a,b
      user.new.password:walnut-1
      user.new.shell:/bin/sh
      user.new.uid:901
      user.old.groups:a,zoo
      user.old.password:walnut-2
      user.old.uid:8

- name: a-child-of-systemd
  puppet: 8
  booted: true
  files:
    demo/lib/puppet/provider/service/gentle.rb: |
      Puppet::Type.type(:service).provide(:gentle, parent: :systemd) do
        def restartcmd = [command(:systemctl), 'reload', '--', resource[:name]]
      end
  setup: |
    printf '%s\n' '[Service]' 'ExecStart=/bin/sleep 600' 'ExecReload=/usr/bin/touch /srv/t/reloaded' '[Install]' 'WantedBy=multi-user.target' >/etc/systemd/system/bk.service
  manifest: |
    file { '/srv/t/conf': content => 'x' }
    ~> service { 'bk': ensure => running, enable => true, provider => gentle }
  between: echo drift >conf
  observe: systemctl is-active bk; systemctl is-enabled bk; ls
  expect:
    exits: [2, 2]
    state: |
      active
      enabled
      conf
    second_state: |
      active
      enabled
      conf
      reloaded

- name: a-type-that-changes-the-catalog
  puppet: 8
  files:
    demo/lib/puppet/type/sign.rb: |
      Puppet::Type.newtype(:sign) do
        newparam(:name, namevar: true)
        newparam(:board)
        newproperty(:text) do
          def retrieve = File.exist?("/srv/t/#{resource[:name]}") ? should : :absent
          def sync = File.write("/srv/t/#{resource[:name]}", '') && system('mark', 'sign', resource[:name])
        end

        def initialize(*)
          super
          self[:notify] = [*self[:notify]&.map(&:ref), 'Exec[told]'].select { |reference| catalog.resource(reference) }
        end

        def eval_generate
          return [] unless self[:board]

          signs = catalog.resources.select { |each| each.is_a?(Puppet::Type.type(:sign)) }
          files = catalog.resources.select { |each| each.type == :file && each[:ensure] == :file }
          board = catalog.resource(:file, self[:board])
          board[:content] = "#{signs.map { |each| each[:text] }.join(' ')} #{files.map(&:title).join(' ')}\n"
          [board]
        end
      end
  manifest: |
    exec { 'told': command => '/usr/bin/mark told', refreshonly => true }
    exec { 'copy': command => '/bin/cp /srv/t/board /srv/t/copy', refreshonly => true }
    sign { 'a': text => 'left', board => '/srv/t/board', before => File['/srv/t/board'] }
    ~> Exec['copy']
    sign { 'b': text => 'right' }
    file { '/srv/t/board': ensure => file }
  between: echo drift >board; rm -f copy
  observe: show; log
  expect:
    exits: [2, 2]
    state: |
      a 0644 root:root ''
      b 0644 root:root ''
      board 0644 root:root 'left right /srv/t/board\n'
      copy 0644 root:root 'left right /srv/t/board\n'
      log: sign a
      log: sign b
      log: told
    second_state: |
      a 0644 root:root ''
      b 0644 root:root ''
      board 0644 root:root 'left right /srv/t/board\n'
      copy 0644 root:root 'left right /srv/t/board\n'
      log: sign a
      log: sign b
      log: told
      log: told

- name: a-fact-that-the-run-makes-true
  puppet: 8
  files:
    demo/lib/facter/tool.rb: |
      Facter.add(:tool_version) { setcode { File.read('/srv/t/version').strip if File.exist?('/srv/t/version') } }
      Facter.add(:tool_count) { setcode { Dir['/srv/t/version'].size } }
    demo/lib/puppet/type/probe.rb: |
      Puppet::Type.newtype(:probe) do
        newparam(:name, namevar: true)
        def refresh
          system('mark', Facter.value(:tool_version).inspect, Facter.value(:tool_count).to_s)
        end
      end
  manifest: |
    file { '/srv/t/version': content => '3.1' } ~> probe { 'p': }
  observe: log
  expect:
    exits: [2, 0]
    state: |
      log: "3.1" 0

- name: only-resource-types-are-required-automatically
  puppet: 8
  files:
    demo/lib/puppet/type/probe.rb: |
      Puppet::Type.newtype(:probe) do
        newparam(:name, namevar: true)
        autorequire(:class) { 'outer' }
        autorequire(:part) { 'late' }
        autorequire('demo::part') { 'late' }
        def refresh = system('mark', 'probe')
      end
  manifest: |
    define part { exec { "mark ${title}": path => $facts['path'] } }
    define demo::part { exec { "mark demo ${title}": path => $facts['path'] } }
    class outer { file { '/srv/t/x': content => 'x' } ~> probe { 'p': } }
    include outer
    part { 'late': }
    demo::part { 'late': }
  observe: log
  expect:
    exits: [2, 2]
    state: |
      log: probe
      log: late
      log: demo late
    second_state: |
      log: probe
      log: late
      log: demo late
      log: late
      log: demo late
