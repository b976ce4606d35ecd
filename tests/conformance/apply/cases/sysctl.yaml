- name: file-and-running-value
  forge: [sysctl]
  setup: printf '%s\n' '# a note' 'net.ipv4.tcp_syn_retries = 6' 'net.ipv4.tcp_fin_timeout=60' >/etc/sysctl.conf
  manifest: |
    sysctl::value { 'net.ipv4.ip_default_ttl': value => 77 }
    sysctl::value { 'retries': key => 'net.ipv4.tcp_syn_retries', value => '3' }
    sysctl::value { 'net.ipv4.ip_local_port_range': value => '20000   50000' }
  observe: entries /etc/sysctl.conf | sed 's/ *= */=/'; grep note /etc/sysctl.conf; sysctl net.ipv4.{ip_default_ttl,tcp_syn_retries,ip_local_port_range}
  expect:
    exits: [2, 0]
    state: |
      net.ipv4.tcp_syn_retries=3
      net.ipv4.tcp_fin_timeout=60
      net.ipv4.ip_default_ttl=77
      net.ipv4.ip_local_port_range=20000 50000
      # a note
      net.ipv4.ip_default_ttl = 77
      net.ipv4.tcp_syn_retries = 3
      net.ipv4.ip_local_port_range = 20000\t50000

- name: running-value-drifts
  forge: [sysctl]
  setup: echo -n >/etc/sysctl.conf
  manifest: |
    sysctl::value { 'net.ipv4.ip_default_ttl': value => 99, target => '/etc/sysctl.d/60-ttl.conf' } ~> exec { '/usr/bin/mark told': refreshonly => true }
  between: sysctl -w net.ipv4.ip_default_ttl=50
  observe: entries /etc/sysctl.conf; entries /etc/sysctl.d/60-ttl.conf | sed 's/ *= */=/'; sysctl net.ipv4.ip_default_ttl; log
  expect:
    exits: [2, 2]
    state: |
      net.ipv4.ip_default_ttl=99
      net.ipv4.ip_default_ttl = 99
      log: told
    second_state: |
      net.ipv4.ip_default_ttl=99
      net.ipv4.ip_default_ttl = 99
      log: told
      log: told

- name: augeasproviders-val-is-applied-live
  files:
    augeasproviders_sysctl/lib/puppet/type/sysctl.rb: |
      # A stand-in for the other module that has a type of this name. It sets the kernel as well as the file.
      Puppet::Type.newtype(:sysctl) do
        ensurable
        %i[name target comment persist silent].each { |word| newparam(word) }
        newparam(:apply) { defaultto true }
        newproperty(:val)
        newproperty(:value)
      end
    augeasproviders_sysctl/lib/puppet/provider/sysctl/augeas.rb: |
      Puppet::Type.type(:sysctl).provide(:augeas) do
        def exists? = File.exist?(resource[:target])
        def value = File.read(resource[:target])[/= (.*)/, 1]
        alias_method :val, :value
        def create
          wanted = resource[:value] || resource[:val]
          note = resource[:comment] && "# #{resource[:name]}: #{resource[:comment]}\n"
          File.write(resource[:target], "#{note}#{resource[:name]} = #{wanted}\n")
          File.write("/proc/sys/#{resource[:name].tr('.', '/')}", wanted) if resource[:apply]
        end
      end
  setup: echo 0 >/proc/sys/net/ipv4/ip_forward
  manifest: |
    sysctl { 'net.ipv4.ip_forward': ensure => present, val => '1', target => '/srv/t/90.conf' }
  observe: tr -d ' ' <90.conf; cat /proc/sys/net/ipv4/ip_forward
  expect:
    exits: [2, 0]
    state: |
      net.ipv4.ip_forward=1
      1

- name: augeasproviders-value-and-comment
  files:
    augeasproviders_sysctl/lib/puppet/type/sysctl.rb: |
      # A stand-in for the other module that has a type of this name. It sets the kernel as well as the file.
      Puppet::Type.newtype(:sysctl) do
        ensurable
        %i[name target comment persist silent].each { |word| newparam(word) }
        newparam(:apply) { defaultto true }
        newproperty(:val)
        newproperty(:value)
      end
    augeasproviders_sysctl/lib/puppet/provider/sysctl/augeas.rb: |
      Puppet::Type.type(:sysctl).provide(:augeas) do
        def exists? = File.exist?(resource[:target])
        def value = File.read(resource[:target])[/= (.*)/, 1]
        alias_method :val, :value
        def create
          wanted = resource[:value] || resource[:val]
          note = resource[:comment] && "# #{resource[:name]}: #{resource[:comment]}\n"
          File.write(resource[:target], "#{note}#{resource[:name]} = #{wanted}\n")
          File.write("/proc/sys/#{resource[:name].tr('.', '/')}", wanted) if resource[:apply]
        end
      end
  setup: echo 0 >/proc/sys/net/ipv4/ip_forward
  manifest: |
    sysctl { 'net.ipv4.ip_forward': ensure => present, value => '1', comment => 'router', persist => true, target => '/srv/t/90.conf' }
  observe: cat 90.conf /proc/sys/net/ipv4/ip_forward
  expect:
    exits: [2, 0]
    state: |
      # net.ipv4.ip_forward: router
      net.ipv4.ip_forward = 1
      1
