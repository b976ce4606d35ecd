module Puppet
  # Puppet's names for Ruby's file operations.
  module FileSystem
    class << self
      %i[exist? file? directory? executable? writable? symlink? readlink stat lstat size unlink binread].each do |name|
        define_method(name) { |*paths| File.public_send(name, *paths) }
      end

      def pathname(path)
        require 'pathname'
        Pathname(path)
      end
      alias assert_path pathname

      def path_string(path) path.to_s end
      def expand_path(path, base = nil) File.expand_path(path, base) end
      def dir(path) pathname(path).dirname end
      def dir_string(path) File.dirname(path) end
      def dir_exist?(path) File.directory?(dir_string(path)) end
      def dir_mkpath(path) mkpath(dir_string(path)) end
      def basename(path) File.basename(path) end
      alias basename_string basename
      def children(path) pathname(path).children end
      def read(path, options = {}) File.read(path, **options) end
      def read_preserve_line_endings(path) File.read(path, encoding: 'BOM|UTF-8') end
      def each_line(path, &block) File.foreach(path, &block) end
      def open(path, permissions, mode, &block) File.open(path, mode, permissions, &block) end
      def chmod(permissions, path) File.chmod(permissions, path) end
      def mkpath(path) file_utils.mkdir_p(path) end
      def touch(path, mtime: nil) file_utils.touch(path, mtime: mtime) end
      def symlink(target, link, options = {}) file_utils.symlink(target, link, **options) end
      def compare_stream(path, stream) binread(path) == stream.read.b end

      def exclusive_create(path, permissions, &block)
        self.open(path, permissions, File::WRONLY | File::CREAT | File::EXCL, &block)
      end

      def exclusive_open(path, permissions, mode = 'r', seconds = 300)
        require 'timeout'
        self.open(path, permissions, mode) do |file|
          Timeout.timeout(seconds) { file.flock(File::LOCK_EX) }
          yield file
        end
      end

      # Yields a new file, which takes the old one's place only once it is whole.
      def replace_file(path, permissions = nil)
        require 'tempfile'
        Bunraku::FileAccess.note('write', path)
        permissions ||= File.exist?(path) ? File.stat(path).mode : 0o640
        Tempfile.create(File.basename(path), File.dirname(path)) do |file|
          yield file
          file.chmod(permissions)
          file.fsync
          File.rename(file.path, path)
        end
      end

      private

      def file_utils
        require 'fileutils'
        FileUtils
      end
    end
  end
end
