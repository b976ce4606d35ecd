# Release files under /etc, and the name, family and release numbers that follow from them.
# A test compares the whole `os` fact with Facter 4.3's, except where `facter` names a later one that knows the system.
centos-7:
  os: ['CentOS', 'RedHat', '7.9.2009', '7', '9']
  etc:
    os-release: |
      NAME="CentOS Linux"
      ID="centos"
      ID_LIKE="rhel fedora"
      VERSION_ID="7"
    redhat-release: |
      CentOS Linux release 7.9.2009 (Core)
    lsb_release: |
      #!/bin/sh
      printf 'LSB Version:\t:core-4.1-amd64\n'
      printf 'Distributor ID:\tCentOS\nDescription:\tCentOS Linux\nRelease:\t7.9.2009\nCodename:\tCore\n'

centos-stream-9:
  os: ['CentOS', 'RedHat', '9', '9']
  etc:
    os-release: |
      NAME="CentOS Stream"
      VERSION="9"
      ID="centos"
      ID_LIKE="rhel fedora"
      VERSION_ID="9"
      PRETTY_NAME="CentOS Stream 9"
    redhat-release: |
      CentOS Stream release 9

rhel-9:
  os: ['RedHat', 'RedHat', '9.4', '9', '4']
  etc:
    os-release: |
      NAME="Red Hat Enterprise Linux"
      ID="rhel"
      ID_LIKE="fedora"
      VERSION_ID="9.4"
    redhat-release: |
      Red Hat Enterprise Linux release 9.4 (Plow)

rhel-7:
  os: ['RedHat', 'RedHat', '7.9', '7', '9']
  etc:
    os-release: |
      NAME="Red Hat Enterprise Linux Server"
      ID="rhel"
      ID_LIKE="fedora"
      VERSION_ID="7.9"
    redhat-release: |
      Red Hat Enterprise Linux Server release 7.9 (Maipo)

rocky-9:
  os: ['Rocky', 'RedHat', '9.4', '9', '4']
  etc:
    os-release: |
      NAME="Rocky Linux"
      ID="rocky"
      ID_LIKE="rhel centos fedora"
      VERSION_ID="9.4"
    redhat-release: |
      Rocky Linux release 9.4 (Blue Onyx)

alma-8:
  os: ['AlmaLinux', 'RedHat', '8.10', '8', '10']
  etc:
    os-release: |
      NAME="AlmaLinux"
      ID="almalinux"
      ID_LIKE="rhel centos fedora"
      VERSION_ID="8.10"
    redhat-release: |
      AlmaLinux release 8.10 (Cerulean Leopard)

oracle-9:
  os: ['OracleLinux', 'RedHat', '9.4', '9', '4']
  etc:
    os-release: |
      NAME="Oracle Linux Server"
      ID="ol"
      ID_LIKE="fedora"
      VERSION_ID="9.4"
      PRETTY_NAME="Oracle Linux Server 9.4"
    redhat-release: |
      Red Hat Enterprise Linux release 9.4 (Plow)
    oracle-release: |
      Oracle Linux Server release 9.4

amazon-2:
  os: ['Amazon', 'RedHat', '2', '2']
  etc:
    os-release: |
      NAME="Amazon Linux"
      ID="amzn"
      ID_LIKE="centos rhel fedora"
      VERSION_ID="2"
    system-release: |
      Amazon Linux release 2 (Karoo)

amazon-2023:
  os: ['Amazon', 'RedHat', '2023.6.20241010', '2023', '6']
  etc:
    os-release: |
      NAME="Amazon Linux"
      ID="amzn"
      ID_LIKE="fedora"
      VERSION_ID="2023"
    system-release: |
      Amazon Linux release 2023.6.20241010 (Amazon Linux)

fedora-40:
  os: ['Fedora', 'RedHat', '40', '40']
  etc:
    os-release: |
      NAME="Fedora Linux"
      VERSION="40 (Server Edition)"
      ID=fedora
      VERSION_ID=40
      VERSION_CODENAME=""
    redhat-release: |
      Fedora release 40 (Forty)

debian-testing:
  os: ['Debian', 'Debian', 'forky/sid', 'forky/sid']
  etc:
    os-release: |
      PRETTY_NAME="Debian GNU/Linux forky/sid"
      NAME="Debian GNU/Linux"
      VERSION_CODENAME=forky
      ID=debian
    debian_version: |
      forky/sid

raspbian-11:
  os: ['Raspbian', 'Debian', '11.7', '11', '7']
  etc:
    os-release: |
      PRETTY_NAME="Raspbian GNU/Linux 11 (bullseye)"
      NAME="Raspbian GNU/Linux"
      VERSION_ID="11"
      VERSION="11 (bullseye)"
      ID=raspbian
      ID_LIKE=debian
    debian_version: |
      11.7

devuan-5:
  os: ['Devuan', 'Debian', 'daedalus', 'daedalus']
  etc:
    os-release: |
      PRETTY_NAME="Devuan GNU/Linux 5 (daedalus)"
      NAME="Devuan GNU/Linux"
      VERSION_ID="5"
      VERSION_CODENAME="daedalus"
      ID=devuan
      ID_LIKE=debian
    debian_version: |
      12.0
    devuan_version: |
      daedalus
    lsb_release: |
      #!/bin/sh
      printf 'Distributor ID:\tDevuan\nDescription:\tDevuan GNU/Linux 5 (daedalus)\nRelease:\t5\nCodename:\tdaedalus\n'

ubuntu-24.04:
  os: ['Ubuntu', 'Debian', '24.04', '24.04']
  etc:
    os-release: |
      PRETTY_NAME="Ubuntu 24.04.1 LTS"
      NAME="Ubuntu"
      VERSION_ID="24.04"
      VERSION="24.04.1 LTS (Noble Numbat)"
      VERSION_CODENAME=noble
      ID=ubuntu
      ID_LIKE=debian
      UBUNTU_CODENAME=noble
    debian_version: |
      trixie/sid

mint-21:
  os: ['Linuxmint', 'Debian', '21', '21']
  etc:
    os-release: |
      NAME="Linux Mint"
      VERSION="21.3 (Virginia)"
      ID=linuxmint
      ID_LIKE="ubuntu debian"
      PRETTY_NAME="Linux Mint 21.3"
      VERSION_ID="21.3"
      VERSION_CODENAME=virginia
      UBUNTU_CODENAME=jammy
    debian_version: |
      bookworm/sid
    linuxmint/info: |
      RELEASE=21.3

pop-22.04:
  os: ['Pop!_OS', 'Debian', '22.04', '22.04']
  etc:
    os-release: |
      NAME="Pop!_OS"
      ID=pop
      ID_LIKE="ubuntu debian"
      PRETTY_NAME="Pop!_OS 22.04 LTS"
      VERSION_ID="22.04"
      VERSION_CODENAME=jammy
    debian_version: |
      bookworm/sid

sles-12:
  os: ['SLES', 'Suse', '12.5', '12', '5']
  etc:
    os-release: |
      NAME="SLES"
      VERSION="12-SP5"
      VERSION_ID="12.5"
      PRETTY_NAME="SUSE Linux Enterprise Server 12 SP5"
      ID="sles"

sles-15:
  os: ['SLES', 'Suse', '15.0', '15', '0']
  etc:
    os-release: |
      NAME="SLES"
      VERSION="15"
      VERSION_ID="15"
      PRETTY_NAME="SUSE Linux Enterprise Server 15"
      ID="sles"
      ID_LIKE="suse"

sles-for-sap:
  facter: '4.11'
  os: ['SLES', 'Suse', '12.0.1', '12', '1']
  etc:
    os-release: |
      NAME="SLES_SAP"
      VERSION_ID="12.0.1"
      ID="sles_sap"

leap-15:
  os: ['openSUSE', 'Suse', '15.6', '15', '6']
  etc:
    os-release: |
      NAME="openSUSE Leap"
      ID="opensuse-leap"
      ID_LIKE="suse opensuse"
      VERSION_ID="15.6"
      PRETTY_NAME="openSUSE Leap 15.6"

tumbleweed:
  os: ['openSUSE', 'Suse', '20241001.0', '20241001', '0']
  etc:
    os-release: |
      NAME="openSUSE Tumbleweed"
      ID="opensuse-tumbleweed"
      ID_LIKE="opensuse suse"
      VERSION_ID="20241001"
      PRETTY_NAME="openSUSE Tumbleweed"

arch-container:
  os: ['Archlinux', 'Archlinux', '20241006.0.268140', '20241006.0.268140']
  etc:
    os-release: |
      NAME="Arch Linux"
      PRETTY_NAME="Arch Linux"
      ID=arch
      VERSION_ID=20241006.0.268140
    lsb_release: |
      #!/bin/sh
      printf 'Distributor ID:\tArch\nDescription:\tArch Linux\nRelease:\t24.1\nCodename:\tn/a\n'

alpine-3:
  os: ['Alpine', 'Alpine', '3.20.3', '3', '20']
  etc:
    os-release: |
      NAME="Alpine Linux"
      ID=alpine
      VERSION_ID=3.20.3
      PRETTY_NAME="Alpine Linux v3.20"
    alpine-release: |
      3.20.3

gentoo:
  os: ['Gentoo', 'Gentoo', '2.15', '2', '15']
  etc:
    os-release: |
      NAME=Gentoo
      ID=gentoo
      PRETTY_NAME="Gentoo Linux"
    gentoo-release: |
      Gentoo Base System release 2.15

azure-linux-3:
  facter: '4.11'
  os: ['AzureLinux', 'RedHat', '3.0.20240824', '3', '0']
  etc:
    os-release: |
      NAME="Microsoft Azure Linux"
      ID=azurelinux
      VERSION_ID="3.0"
    azurelinux-release: |
      AZURELINUX_BUILD_NUMBER=3.0.20240824
