module Puppet
  module Util
    # Where a provider's lines are kept: a plain file, or whatever a module defines with `newfiletype`.
    class FileType
      include SELinux

      class FileReadError < Puppet::Error; end

      # The header that an earlier run wrote is not part of the content.
      module WithoutHeader
        def read() super.to_s.gsub(/# HEADER.*\n/, '').tap { @loaded = Time.now } end
        def write(text) super.tap { @synced = Time.now } end
      end

      class << self
        attr_reader :name

        def initvars() nil end
        def filetype(name) (@filetypes || {})[name] end

        def newfiletype(name, &block)
          made = Bunraku::Subclasses.make(self, name, self, "FileType#{name.to_s.capitalize}")
          made.class_eval(&block)
          (@filetypes ||= {})[name] = made.prepend(WithoutHeader)
        end
      end

      attr_accessor :path, :loaded, :synced

      def initialize(path, default_mode = nil)
        @path = path or raise ArgumentError, 'A file needs a path'
        @default_mode = default_mode
      end

      # The options with which `crontab` runs for the user that `path` names.
      def cronargs
        { failonfail: true, combine: true, uid: (path unless Util.uid(path) == Process.uid) }.compact
      end

      newfiletype(:flat) do
        def read() File.read(path) if File.exist?(path) end
        def remove() File.unlink(path) if File.exist?(path) end
        def backup() Bunraku::Channel.ask('back up', path.to_s) if File.exist?(path) end

        # In place, so that the file keeps its owner, its links and any bind mount.
        def write(text)
          File.write(path, text, perm: @default_mode || 0o600)
          set_selinux_default_context(path)
        end
      end
    end
  end
end
