module Facter
  module Util
    # Reads files that a host may lack.
    module FileHelper
      module_function

      def safe_read(path, otherwise = '') File.readable?(path) ? File.read(path, encoding: 'UTF-8') : otherwise end
      def safe_readlines(path, otherwise = []) safe_read(path, nil)&.lines || otherwise end
      def dir_children(path) Dir.children(path) end
    end
  end
end
