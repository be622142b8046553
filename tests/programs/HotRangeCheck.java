// flags: -Xbatch -XX:-OmitStackTraceInFastThrow -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,HotRangeCheck::at

// An exception loop whose traps are range_check with action none, as those of two fused branches
// are. Only the bytecode tells them apart.
public class HotRangeCheck {
    static final int[] VALUES = new int[3];
    static int sink;

    static int at(int index) {
        try {
            return VALUES[index];
        } catch (ArrayIndexOutOfBoundsException e) {
            return 0;
        }
    }

    static void batch(int index) {
        for (int i = 0; i < 1000; i++) {
            sink += at(index);
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 130; i++) {
            batch(i < 100 ? 1 : 5);
        }
        System.out.println("ready");
        for (long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L; System.nanoTime() < end; ) {
            batch(5);
        }
    }
}
