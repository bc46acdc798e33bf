# Machines that `xpk topology gpu` knows by name, as TensorFlow's tf_cnn_benchmarks describes them.
# A row for each GPU, with a Y for each of its peers.
dgx1: [YYYYYNNN, YYYYNYNN, YYYYNNYN, YYYYNNNY, YNNNYYYY, NYNNYYYY, NNYNYYYY, NNNYYYYY]
gcp_v100: [YYYYNYNN, YYYYNNNN, YYYYNNNY, YYYYNNNN, NNNNYYYY, YNNNYYYY, NNNNYYYY, NNYNYYYY]
