- name: apt-corners
  setup: |
    for v in 1.0 1.5 2.0; do deb bk-range $v; deb bk-held $v; done; deb bk-real 1.0 'Provides: bk-virtual'; deb bk-a 1.0 'Recommends: bk-extra'; deb bk-extra 1.0; deb bk-again 1.0; deb bk-gone 1.0; repo
    dpkg -i /srv/repo/bk-{held,real,again,gone}_1.0.deb; dpkg -r bk-again; apt-mark hold bk-held bk-gone
  manifest: |
    package { 'bk-range': ensure => '>=1.0 <2.0' }
    package { 'bk-held': ensure => latest }
    package { 'bk-virtual': allow_virtual => true }
    package { 'bk-a': install_options => ['--no-install-recommends'] }
    package { 'bk-again': }
    package { 'bk-gone': ensure => absent }
  observe: packages
  expect:
    exits: [2, 0]
    state: |
      bk-a 1.0 install ok installed
      bk-again 1.0 install ok installed
      bk-gone 1.0 deinstall ok config-files
      bk-held 2.0 install ok installed
      bk-range 1.5 install ok installed
      bk-real 1.0 install ok installed
