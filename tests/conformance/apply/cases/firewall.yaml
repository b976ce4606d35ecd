- name: rules-are-ordered-by-name
  forge: [firewall, stdlib]
  manifest: |
    firewall { '999 drop the rest': proto => 'all', action => 'drop', source => '192.0.2.0/24' }
    firewall { '100 web': proto => 'tcp', dport => [80, 443], action => 'accept' }
    firewall { '001 loopback': proto => 'all', iniface => 'lo', action => 'accept' }
    firewall { '002 established': proto => 'all', ctstate => ['RELATED', 'ESTABLISHED'], action => 'accept' }
    firewall { '200 dns out': chain => 'OUTPUT', proto => 'udp', dport => 53, destination => '192.0.2.53', action => 'reject' }
  observe: iptables -S 2>/dev/null
  expect:
    exits: [2, 0]
    state: |
      -P INPUT ACCEPT
      -P FORWARD ACCEPT
      -P OUTPUT ACCEPT
      -A INPUT -i lo -m comment --comment "001 loopback" -j ACCEPT
      -A INPUT -m conntrack --ctstate RELATED,ESTABLISHED -m comment --comment "002 established" -j ACCEPT
      -A INPUT -p tcp -m multiport --dports 80,443 -m comment --comment "100 web" -j ACCEPT
      -A INPUT -s 192.0.2.0/24 -m comment --comment "999 drop the rest" -j DROP
      -A OUTPUT -d 192.0.2.53/32 -p udp -m multiport --dports 53 -m comment --comment "200 dns out" -j REJECT --reject-with icmp-port-unreachable

- name: change-remove-purge
  forge: [firewall, stdlib]
  setup: |
    iptables -A INPUT -p tcp -m multiport --dports 22 -m comment --comment '100 ssh' -j ACCEPT
    iptables -A INPUT -p tcp -m multiport --dports 23 -m comment --comment '200 telnet' -j ACCEPT
    iptables -A INPUT -p udp --dport 69 -j ACCEPT
  manifest: |
    firewall { '100 ssh': proto => 'tcp', dport => 2222, source => '192.0.2.1', action => 'accept' }
    firewall { '200 telnet': ensure => absent }
    resources { 'firewall': purge => true }
  observe: iptables -S 2>/dev/null
  expect:
    exits: [2, 0]
    state: |
      -P INPUT ACCEPT
      -P FORWARD ACCEPT
      -P OUTPUT ACCEPT
      -A INPUT -s 192.0.2.1/32 -p tcp -m multiport --dports 2222 -m comment --comment "100 ssh" -j ACCEPT

- name: firewall-8-lower-case-jump-with-drop-policy
  puppet: 8
  forge: [firewall, stdlib]
  setup: iptables -A INPUT -p tcp --dport 22 -j ACCEPT
  manifest: |
    firewallchain { 'INPUT:filter:IPv4': ensure => present, policy => drop, purge => true }
    firewall { '100 ssh': proto => 'tcp', dport => [22, 2222], jump => 'accept' }
  observe: iptables -S 2>/dev/null
  expect:
    exits: [2, 0]
    state: |
      -P INPUT DROP
      -P FORWARD ACCEPT
      -P OUTPUT ACCEPT
      -A INPUT -p tcp -m multiport --dports 22,2222 -m comment --comment "100 ssh" -j ACCEPT

- name: firewall-8-takes-over-and-ipv6
  puppet: 8
  forge: [firewall, stdlib]
  manifest: |
    firewall { '100 web': proto => 'tcp', dport => [80, 443], jump => 'ACCEPT', protocol => 'iptables' }
    firewall { '101 web': proto => 'tcp', dport => [80, 443], jump => 'ACCEPT', protocol => 'ip6tables' }
  observe: iptables -S 2>/dev/null; ip6tables -S 2>/dev/null
  expect:
    exits: [2, 0]
    state: |
      -P INPUT ACCEPT
      -P FORWARD ACCEPT
      -P OUTPUT ACCEPT
      -A INPUT -p tcp -m multiport --dports 80,443 -m comment --comment "100 web" -j ACCEPT
      -P INPUT ACCEPT
      -P FORWARD ACCEPT
      -P OUTPUT ACCEPT
      -A INPUT -p tcp -m multiport --dports 80,443 -m comment --comment "101 web" -j ACCEPT
