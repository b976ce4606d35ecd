# Usage: bash driver.sh FOLDER COMMAND [ARG...]
#
# Takes the case that runner.py laid out in FOLDER through its two runs, and leaves there what each did.
[[ $(hostname) == sandbox ]] || { echo "driver.sh changes the host: run it inside isolated or booted" >&2; exit 2; }
case=$1 helpers=${0%/*}/helpers.sh
shift
step() { (cd /srv/t && bash $1 -c '. "$0"; . "$1"' "$helpers" "$case/$2"); }
umask 022
export TMPDIR=/var/tmp TZ=UTC PATH=/usr/sbin:/usr/bin:/sbin:/bin
for root in $DEBS; do tar -C "$root" -c . | tar -C / -x --keep-directory-symlink --skip-old-files || exit; done
[[ -z $DEBS ]] || ldconfig
mkdir /srv/t && step -e setup >&2 || exit
for run in 1 2; do
  (cd / && "$@") >"$case/output$run" 2>&1
  echo $? >"$case/exit$run"
  step +e observe >"$case/state$run" 2>&1
  [[ $run == 2 ]] || step -e between >&2 || exit
done
