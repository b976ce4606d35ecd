# Core types as Windows and Solaris nodes use them.
- name: windows-paths
  manifest: |
    file { ['C:\\Temp', 'C:/Temp/', 'D:/', 'E:\\', '\\\\host\\share\\', '//host/share/']: ensure => directory }
    file { 'settings': path => 'C:\\Temp\\a.ini', owner => 'S-1-5-18', source_permissions => ignore }
    exec { 'C:\\Windows\\System32\\cmd.exe /c ver': path => 'C:\\Windows;C:\\Tools', require => File['C:/Temp', 'D:/'] }
    tidy { 'C:\\Logs\\': age => '1w', require => File['C:\\Temp\\a.ini'] }

- name: windows-path-declared-twice
  manifest: |
    file { 'C:/Temp': }
    file { 'C:/Temp/': }

- name: windows-attributes
  manifest: |
    package { 'Editor 1.0': provider => windows, source => 'C:\\e.msi', install_options => ['/S', {'DIR' => 'C:\\e'}] }
    service { 'W32Time': enable => delayed, logonaccount => '.\\svc', logonpassword => Sensitive('x'), timeout => 30 }
    user { 'HOST\\svc': roles => ['SeServiceLogonRight'], role_membership => minimum, groups => ['BUILTIN\\Users'] }
    group { 'Administrators': members => ['HOST\\svc'], auth_membership => false, require => User['HOST\\svc'] }

- name: solaris-attributes
  manifest: |
    package { 'SUNWtools': provider => sun, adminfile => '/a', responsefile => '/r', source => '/s' }
    service { 'svc:/network/ssh:default': provider => smf, manifest => '/m.xml' }
    user { 'ops': auths => ['solaris.*'], profiles => ['All'], project => 'staff', keys => {'type' => 'role'} }
