module Puppet
  module Util
    # `Puppet.features.NAME?` says whether this host has something, mostly a library.
    class Feature
      # Puppet's own features that stand for a library.
      LIBRARIES = {
        augeas: 'augeas', eyaml: 'hiera/backend/eyaml/encryptors/pkcs7', hiera_eyaml: 'hiera/backend/eyaml/parser/parser',
        hocon: 'hocon', json: 'json', ldap: 'ldap', libshadow: 'shadow', minitar: 'archive/tar/minitar',
        msgpack: 'msgpack', selinux: 'selinux', sqlite: 'sqlite3', ssh: 'net/ssh', syslog: 'syslog', zlib: 'zlib'
      }.freeze

      def initialize
        @tests = LIBRARIES.transform_values { |library| -> { loadable?(library) } }
        @unloadable = {}
        add(:posix) { true }
        add(:pson) { PUPPETVERSION.to_i < 8 }
        add(:root) { Process.uid.zero? }
      end

      def add(name, options = {}, &test)
        @tests[name.to_sym] = test || -> { Array(options[:libs]).all? { |library| loadable?(library) } }
      end

      def method_missing(method, *)
        return super unless method.end_with?('?')

        name = method.to_s.chop.to_sym
        require "puppet/feature/#{name}" unless @tests.key?(name) # A module may define it.
        @tests.key?(name) && passes?(name)
      end

      def respond_to_missing?(method, _private) method.end_with?('?') && @tests.key?(method.to_s.chop.to_sym) end

      # A feature that the host lacks, as its operator can supply it.
      def bunraku_lack(name)
        library = @unloadable[name.to_sym]
        library ? "the Ruby library #{library}" : "the feature #{name}"
      end

      private

      def passes?(name)
        @tests[name].call ? true : false
      rescue LoadError => e
        @unloadable[name] = e.path
        false
      rescue StandardError
        false
      end

      def loadable?(library)
        require library
        true
      end
    end
  end

  def self.features() @features ||= Util::Feature.new end
end
