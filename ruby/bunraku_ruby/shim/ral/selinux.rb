module Puppet
  module Util
    # The SELinux labels of files. The agent reads and sets them.
    module SELinux
      PARTS = %i[seluser selrole seltype selrange].freeze

      def self.selinux_support?() File.exist?('/sys/fs/selinux/enforce') end
      def selinux_support?() SELinux.selinux_support? end
      def selinux_label_support?(path) bunraku_label('supported', path) end
      def get_selinux_current_context(path) bunraku_label('current', path) end
      def get_selinux_default_context(path, *) bunraku_label('default', path) end
      def parse_selinux_context(part, label) label&.split(':', PARTS.size)&.at(PARTS.index(part)) end
      def set_selinux_default_context(path, *) get_selinux_default_context(path)&.then { |label| set_selinux_context(path, label) } end

      # Sets one part of the label, or all of it.
      def set_selinux_context(path, value, part = nil)
        parts = part ? { part => Array(value).first } : PARTS.zip(value.split(':', PARTS.size)).to_h.compact
        bunraku_label('set', path, parts.to_h { |name, word| [name.to_s, word.to_s] })
      end

      private

      def bunraku_label(step, path, *parts) Bunraku::Channel.ask('label', step, path.to_s, *parts) if selinux_support? end
    end
  end

  # The parent of a property that is one part of the label of the resource's `path`.
  class SELFileContext < Property
    include Util::SELinux

    def retrieve() resource.stat ? parse_selinux_context(name, get_selinux_current_context(resource[:path])) : :absent end
    def retrieve_default_context(part) parse_selinux_context(part, get_selinux_default_context(resource[:path])) end
    def insync?(current) !selinux_label_support?(resource[:path]) || super end
    def sync() set_selinux_context(resource[:path], should, name) end
  end
end
