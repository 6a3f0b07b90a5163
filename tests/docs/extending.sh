source "$(dirname "${BASH_SOURCE[0]}")/mongodb.sh"
echo 'This little piggy went to market' >poem.txt
cat >mark.py <<'END'
import bson, sys
for order in bson.decode_file_iter(sys.stdin.buffer):
    sys.stdout.buffer.write(bson.encode({**order, "is_marked": True}))
END
