// flags: -Xbatch -XX:PerMethodRecompilationCutoff=3 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Odd*::* -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

// Two threads are stuck in a cutoff loop each. One's class, method and thread are named "Odd",
// "method" and "thread", each followed by TEXT. The other's are "OddLong", "method" and "thread",
// padded with x to 65,535 bytes. Only a JVM that does not verify takes such a method name.
public class HostileNames {
    static final String TEXT = "</script><img src=x onerror=alert(1)>\"'\\;%s%n\n\r\t"
            + "\033]2;title\007\033[31m\u009b\u202e\0\ud83d\ude00\ud800\u00e9\u6f22";
    static final int LONGEST = 65535;

    static final int ICONST_0 = 0x03, ICONST_1 = 0x04, ICONST_2 = 0x05, ICONST_3 = 0x06, ILOAD_1 = 0x1b,
            ALOAD_0 = 0x2a, IF_ICMPNE = 0xa0, IRETURN = 0xac, RETURN = 0xb1, INVOKEVIRTUAL = 0xb6,
            INVOKESPECIAL = 0xb7;

    static byte[] assemble(String className, String methodName) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        GeneratedFilter.shorts(out, 0xcafe, 0xbabe, 0, 49, 17);
        for (String text : new String[] {className, "java/lang/Object",
                "java/util/function/IntUnaryOperator", "<init>", "()V", methodName, "(I)I", "Code",
                "applyAsInt"}) {
            out.writeByte(1); // #1 to #9: Utf8
            out.writeUTF(text);
        }
        // #10 to #12: Class; #13, #14: NameAndType; #15: Object.<init>; #16: the stuck method
        for (int[] constant : new int[][] {{7, 1}, {7, 2}, {7, 3}, {12, 4, 5}, {12, 6, 7},
                {10, 11, 13}, {10, 10, 14}}) {
            out.writeByte(constant[0]);
            GeneratedFilter.shorts(out, Arrays.copyOfRange(constant, 1, constant.length));
        }
        GeneratedFilter.shorts(out, GeneratedFilter.PUBLIC, 10, 11, 1, 12, 0, 3);
        GeneratedFilter.method(out, 4, 5, ALOAD_0, INVOKESPECIAL, 0, 15, RETURN);
        GeneratedFilter.method(out, 9, 7, ALOAD_0, ILOAD_1, INVOKEVIRTUAL, 0, 16, IRETURN);
        GeneratedFilter.method(out, 6, 7,
                ILOAD_1, ICONST_0, IF_ICMPNE, 0, 5, ICONST_1, IRETURN,
                ILOAD_1, ICONST_1, IF_ICMPNE, 0, 5, ICONST_2, IRETURN,
                ILOAD_1, ICONST_2, IF_ICMPNE, 0, 5, ICONST_3, IRETURN,
                ICONST_0, IRETURN);
        GeneratedFilter.shorts(out, 0);
        return bytes.toByteArray();
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static void storm(String className, String methodName, String threadName) throws Exception {
        IntUnaryOperator step = (IntUnaryOperator) new Loader()
                .define(assemble(className, methodName)).getConstructor().newInstance();
        for (int phase = 0; phase < 3; phase++) {
            for (int i = 0; i < 200_000; i++) {
                step.applyAsInt(phase);
            }
        }
        Thread thread = new Thread(() -> {
            while (true) {
                step.applyAsInt(3);
            }
        }, threadName);
        thread.setDaemon(true);
        thread.start();
    }

    static String longest(String start) {
        char[] padding = new char[LONGEST - start.length()];
        Arrays.fill(padding, 'x');
        return start + new String(padding);
    }

    public static void main(String[] args) throws Exception {
        storm("Odd" + TEXT, "method" + TEXT, "thread" + TEXT);
        storm(longest("OddLong"), longest("method"), longest("thread"));
        System.out.println("ready");
        Thread.sleep(1000L * Integer.parseInt(args[0]));
    }
}
